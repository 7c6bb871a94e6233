import t from 'tap';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';

const ledger = await startLedger(t);
const fixture = await startFixture(t, { tools: [tool('add')] });
await ledger.publish('calc', fixture);

await t.test('entries are numbered without gaps, and page in both orders', async (t) => {
  const entries = await ledger.list('/audit?limit=3');
  t.same(
    entries.map(({ index }) => index),
    [...entries.keys()],
  );
  t.same(await ledger.list('/audit?limit=2&order=newest'), entries.toReversed());
  t.match(await ledger.list('/audit?server=calc&action=server.*'), [
    { action: 'server.register', actor: ledger.admin, actorName: String, team: 'tools' },
    { action: 'server.refresh' },
    { action: 'server.publish' },
    { action: 'server.approve', before: { status: 'pending' } },
  ]);
});
