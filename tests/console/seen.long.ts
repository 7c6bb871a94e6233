// What a reviewer is shown, what a key or a click may decide, and what a server's history says.
import t from 'tap';
import { startTwoAdmins } from '../support/two-admins.js';
import { deciding } from './seen/deciding.js';
import { past } from './seen/past.js';
import { text } from './seen/text.js';

const admins = await startTwoAdmins(t);
// The second admin reads in the browser what the first one does through the API.
const page = await admins.second.open(t, 'about:blank', {
  timezoneId: 'Asia/Tokyo',
  locale: 'en-GB',
});
await t.test('what a reviewer is shown', (t) => text(t, page, admins));
await t.test('what a key or a click decides', (t) => deciding(t, page, admins));
await t.test("what a server's history says", (t) => past(t, page, admins));
