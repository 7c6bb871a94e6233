import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { storageRefusal } from '../../infrastructure/storage.js';
import { signedInBrowser } from '../support/browser.js';
import { eventually } from '../support/eventually.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { gatewayClient } from '../support/gateway-client.js';
import { startReplica, TEAM } from '../support/ledger.js';
import { noSmallDisk, smallDisk } from '../support/small-disk.js';
import { createStorage } from '../support/storage.js';

const skip = process.env.TEST_DATABASE_URL ? 'is of the embedded database' : noSmallDisk();
const FULL = { code: 'storage_unavailable', reason: 'disk_full', detail: /disk is full/ };

t.test('an installation whose disk fills', { skip }, async (t) => {
  const storage = await createStorage();
  t.teardown(storage.remove);
  const disk = await smallDisk(t, storage.settings);
  const ledger = await startReplica({ DATA_DIR: disk.path });
  t.teardown(ledger.close);
  await ledger.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  const fixture = await startFixture(t, { tools: [tool('kept'), tool('changed')] });
  await ledger.publish('docs', fixture);
  const { url, key } = await ledger.gateway('docs');
  const spare = await ledger.api('POST', '/keys', { name: 'spare' });
  const client = gatewayClient(url, key);
  const session = (await signedInBrowser(ledger, ledger.first.admin))
    .jarOf(ledger.url)
    .get('mcp_ledger_session');
  const cookie = `mcp_ledger_session=${session}`;
  const addTeam = (slug) => ledger.request('POST', '/teams', { slug, name: slug });
  const hasReserve = () => existsSync(join(disk.path, 'reserve'));

  await t.test('makes nothing new, and still serves, withdraws and revokes', async (t) => {
    disk.fill();
    t.match(await addTeam('more'), { status: 503, body: FULL });
    fixture.tools[1].title = 'Changed';
    t.match(await ledger.refresh('docs'), { changed: 1 });
    t.same(await client.toolNames(), ['docs__kept']);
    await ledger.api('DELETE', `/keys/${spare.id}`);
    t.equal((await gatewayClient(url, spare.key).call('docs__kept')).status, 401);
    t.ok((await client.call('docs__kept')).result);
    t.equal((await ledger.list('/calls')).length, 1);
  });

  await t.test('says so too when the reserve is gone', async (t) => {
    disk.fill();
    const description = randomBytes(5000).toString('hex');
    fixture.tools.push(...Array.from({ length: 20 }, (_, n) => tool(`t${n}`, { description })));
    t.match(await ledger.request('POST', '/servers/docs/refresh'), { status: 503, body: FULL });
  });

  await t.test('and when the database stops for want of room for its log', async (t) => {
    const { sql } = ledger.core;
    const writeLog = () => sql`select pg_logical_emit_message(true, '', repeat('x', 4000000))`;
    const refusal = () => writeLog().then(() => undefined, storageRefusal);
    await eventually('it is refused', async () => (await refusal())?.details.reason);
    t.match(await addTeam('more'), { status: 503, body: FULL });
    const page = await fetch(`${ledger.url}/oauth/authorize`, { headers: { cookie } });
    t.match([page.status, await page.text()], [503, FULL.detail]);
  });

  await t.test('recovers by itself once there is room', async (t) => {
    disk.makeRoom();
    await eventually('a team is made', async () => (await addTeam('more')).status === 201);
    t.match(await ledger.refresh('docs'), { ok: true, listed: 22 });
    t.same(await client.toolNames(), ['docs__kept']);
    await eventually('the reserve is back', hasReserve);
  });
});
