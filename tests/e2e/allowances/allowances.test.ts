// The parts beside this file share one installation, since starting one costs more than they do.
import t from 'tap';
import { apps } from './apps.js';
import { links } from './links.js';
import { questions } from './questions.js';
import { sessions } from './sessions.js';
import { settings } from './settings.js';
import { startWorld } from './world.js';

const world = await startWorld(t);
const parts = { settings, apps, links, questions, sessions };
for (const [name, part] of Object.entries(parts)) await t.test(name, (t) => part(t, world));

await t.test('no replica has logged an error, and no message waits to be relayed', async (t) => {
  t.same(world.errors(), []);
  t.same([...(await world.ledger.core.sql`select id from relayed_messages`)], []);
});
