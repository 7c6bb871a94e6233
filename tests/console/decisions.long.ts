// Two admins decide on the same server, each in a page of their own.
import t from 'tap';
import { startTwoAdmins } from '../support/two-admins.js';
import { acceptances } from './decisions/acceptances.js';
import { obstacles } from './decisions/obstacles.js';
import { rejections } from './decisions/rejections.js';

const admins = await startTwoAdmins(t);
const pages = {
  mine: await admins.first.open(t, 'about:blank'),
  theirs: await admins.second.open(t, 'about:blank'),
};
for (const [name, part] of Object.entries({ rejections, acceptances, obstacles })) {
  await t.test(name, (t) => part(t, admins, pages));
}
