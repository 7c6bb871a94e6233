// The parts in the folder of this name share one installation and one page of each admin.
import t from 'tap';
import { startFixture, tool } from '../support/fixture-server.js';
import { startTwoAdmins } from '../support/two-admins.js';
import { departures } from './people/departures.js';
import { handOvers } from './people/hand-overs.js';
import { standings } from './people/standings.js';

const admins = await startTwoAdmins(t);
const fixture = await startFixture(t, { tools: [tool('search')] });
await admins.ledger.publish('files', fixture);
const world = { ...admins, fixture, page: await admins.first.open(t, '/admin') };

for (const [name, part] of Object.entries({ departures, standings, handOvers })) {
  await t.test(name, (t) => part(t, world));
}
