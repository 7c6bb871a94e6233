// What a server's pages say of it, and the jobs of adding one.
import t from 'tap';
import { startTwoAdmins } from '../support/two-admins.js';
import { adding } from './server-truth/adding.js';
import { allowances } from './server-truth/allowances.js';
import { troubles } from './server-truth/troubles.js';

const world = await startTwoAdmins(t);
for (const part of [adding, troubles, allowances]) await part(t, world);
