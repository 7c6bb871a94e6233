import t from 'tap';
import { TEAM } from '../support/ledger.js';
import { startTwoAdmins } from '../support/two-admins.js';
import { following } from './live/following.js';
import { losing } from './live/losing.js';
import { interrupted } from './live/interrupted.js';

// The first admin watches, and the second, on another replica if there is one, makes the changes.
const world = await startTwoAdmins(t);
await world.first.api('PUT', `/teams/${TEAM}/members/${world.second.id}`, { role: 'owner' });

await following(t, world);
await losing(t, world);
await interrupted(t, world);
