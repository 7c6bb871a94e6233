import { randomUUID } from 'node:crypto';
import t from 'tap';
import { NEW_CATEGORY_PREFIX } from '../../domain/streams.js';
import { PROJECTIONS } from '../../projections/index.js';
import { projectionStatuses } from '../../projections/runner/queries.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { dumpReadModels } from '../support/read-models.js';

const SECRET = 'not-for-messages';

/** Appends an event past the command routine, and waits until every projection has halted at it. */
async function haltedBy(t, stream, type, data) {
  const ledger = await startLedger(t);
  await ledger.publish('wiki', await startFixture(t, { tools: [tool('search')] }));
  const { store, sql } = ledger.core;
  const before = await dumpReadModels(sql);
  const last = (await store.readLast(stream))?.revision ?? -1;
  // With no audit note, the audit log has nothing to make of it, and must halt all the same.
  const metadata = { version: 1, actor: 'system', at: new Date().toISOString(), requestId: 'r' };
  const { revision } = await store.append(stream, last, [
    { id: randomUUID(), type, data, metadata },
  ]);
  const projections = await eventually('every projection halts', async () => {
    const all = await projectionStatuses(sql);
    return all.every(({ state }) => state === 'halted') && all;
  });
  t.equal(projections.length, PROJECTIONS.length);
  for (const each of projections) {
    t.match(JSON.stringify(each), `${type} at revision ${revision} of ${stream}`, each.name);
  }
  t.strictSame(await dumpReadModels(sql), before, 'no read model has changed');
  t.notMatch(JSON.stringify(projections) + ledger.logs.join(), SECRET);
  return { ledger, revision };
}

for (const [what, type, data, cause] of [
  ['an unknown type', 'ServerFrozen', { why: SECRET }, 'its type is unknown'],
  ['data that does not fit', 'SettingsChanged', { enabled: SECRET }, 'data.enabled does not fit'],
] as const) {
  await t.test(`${what} halts the projections, and its stream takes no command`, async (t) => {
    const { ledger, revision } = await haltedBy(t, 'server-wiki', type, data);
    const again = { slug: 'wiki', name: 'Again', url: 'http://127.0.0.1:9/mcp', enabled: false };
    for (const answer of [
      await ledger.request('POST', '/servers/wiki/withdraw'),
      await ledger.request('POST', '/teams/tools/servers', again),
    ]) {
      t.match(answer, { status: 503, body: { code: 'unreadable_event' } });
      t.match(answer.text, `revision ${revision} of server-wiki cannot be read: ${cause}`);
      t.notMatch(answer.text, SECRET);
    }
    t.equal((await ledger.core.store.readLast('server-wiki')).revision, revision);
  });
}

await t.test(
  "a later release's new kind of stream halts the projections, and gives nobody rights",
  async (t) => {
    const { ledger } = await haltedBy(t, `${NEW_CATEGORY_PREFIX}later-1`, 'Made', { why: SECRET });
    const answer = await ledger.request('POST', '/keys', { name: 'agent' });
    t.match(answer, { status: 503, body: { code: 'unreadable_event' } });
  },
);
