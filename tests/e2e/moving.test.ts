import { randomBytes, randomUUID } from 'node:crypto';
import { cpSync, createReadStream, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { inspectBackup } from '../../infrastructure/backup/inspect-backup.js';
import { loadBackup } from '../../infrastructure/backup/load-backup.js';
import { readSettings } from '../../infrastructure/settings.js';
import { withResources } from '../../infrastructure/maintenance.js';
import { openConfiguredDatabase, openStore } from '../../infrastructure/storage.js';
import { askGateway, sealNow } from '../support/audit.js';
import {
  contentsOf,
  giveHistory,
  HEADER,
  historyOf,
  partsOf,
  writeBackup,
} from '../support/backups.js';
import { runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture-server.js';
import { apiClient, startReplica, TEAM } from '../support/ledger.js';
import { scratchFiles } from '../support/scratch-files.js';
import { createStorage, silentLog } from '../support/storage.js';

const MIGRATIONS = join(import.meta.dirname, '../../infrastructure/database/migrations');
const KINDS = {
  embedded: { serverUrl: '' },
  PostgreSQL: { eventStore: '' },
  EventStoreDB: { eventStore: 'stand-in' },
};
const ENCRYPTION_KEY = randomBytes(32).toString('base64');
const file = scratchFiles(t);

async function newStorage(t, kind) {
  const { settings, remove } = await createStorage(KINDS[kind]);
  t.teardown(remove);
  return { ...settings, ENCRYPTION_KEY };
}

const TRIMMED = `health-${randomUUID()}`;
const run = (env, ...args) => runCli(args, { env });

const withStorage = (env, work) =>
  withResources(async (onClose) => {
    const settings = readSettings(env);
    const database = await openConfiguredDatabase(settings, silentLog, onClose);
    const store = await openStore(settings, database, silentLog, onClose);
    return work({ sql: database.sql, store });
  });

/** A backup with enough checks after it to take many batches. Their stream has been trimmed. */
async function lengthened(source) {
  const metadata = { version: 1, actor: 'system', at: new Date().toISOString(), requestId: 'r' };
  const check = { ok: true, trigger: 'scheduled', endpoint: 0 };
  const events = Array.from({ length: 3000 }, (_, n) => ({
    id: randomUUID(),
    stream: TRIMMED,
    revision: 500 + n,
    type: 'HealthChecked',
    data: { ...check, latencyMs: n, slug: randomBytes(200).toString('hex') },
    metadata,
  }));
  return writeBackup(file('long'), [...(await partsOf(source)), { events }]);
}

async function suite(t) {
  const fixture = await startFixture(t);
  const first = await newStorage(t, 'embedded');
  const origin = await startReplica(first);
  await origin.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  const { gateway, sealedCall } = await giveHistory(origin, fixture);
  const observe = async (ledger) => ({
    ...(await historyOf(ledger)),
    checks: await ledger.list('/servers/wiki/checks'),
    checkpoint: await ledger.api('GET', '/audit/checkpoint'),
    proof: await ledger.api('GET', `/audit/calls/${sealedCall.id}/proof`),
  });
  // Else each restored one would seal the last call at its start, and so add to the audit log.
  await sealNow(origin);
  const expected = await observe(origin);
  await origin.close();
  t.match(await run(first, 'backup', file('0')), { code: 0 }, 'a stopped one is backed up');
  const original = await contentsOf(file('0'));

  for (const [step, kind] of ['PostgreSQL', 'EventStoreDB', 'embedded'].entries()) {
    await t.test(`it moves on to ${kind} with nothing changed`, async (t) => {
      const env = await newStorage(t, kind);
      t.match(await run(env, 'restore', file(`${step}`)), { code: 0 });
      t.match(await run(env, 'restore', file(`${step}`)), { code: 1, stderr: /holds an install/ });
      await run(env, 'backup', file(`${step + 1}`));
      t.strictSame(await contentsOf(file(`${step + 1}`)), original);

      const moved = await startReplica(env);
      try {
        const ledger = apiClient(moved.url, origin.token);
        t.equal(moved.first, undefined, 'no new first admin is made');
        t.strictSame(await observe(ledger), expected);
        const at = { ...gateway, url: `${moved.url}/mcp/wiki` };
        t.ok((await askGateway(at, 'tools/call', { name: 'wiki__search' })).result);
        t.equal(fixture.requests.at(-1).headers['x-api-key'], HEADER.value);
        await ledger.approvePending('wiki');
        t.equal((await ledger.list('/catalog')).length, expected.catalog.length + 1);
        t.match(await run(env, 'doctor'), { code: 0 });
      } finally {
        await moved.close();
      }
    });
  }

  const long = await lengthened(file('0'));
  const backup = await inspectBackup(createReadStream(long));
  const refusesToStart = (t, env) => t.rejects(startReplica(env), { message: /has not finished/ });
  async function* cutShort() {
    yield* createReadStream(long, { end: 600_000, highWaterMark: 16_384 });
  }

  for (const kind of ['PostgreSQL', 'EventStoreDB']) {
    await t.test(`an interrupted restore into ${kind} is refused, and can be redone`, async (t) => {
      const env = await newStorage(t, kind);
      await withStorage(env, async (storage) => {
        await t.rejects(loadBackup(storage, backup, cutShort), { message: /incomplete/ });
        if (kind === 'EventStoreDB') t.ok(await storage.store.readLast(TRIMMED));
      });
      await refusesToStart(t, env);
      t.match(await run(env, 'backup', file('partial')), { code: 1, stderr: /has not finished/ });
      t.match(await run(env, 'doctor'), { code: 1, stdout: /has not finished/ });
      if (kind === 'EventStoreDB') {
        await refusesToStart(t, { ...env, ...(await newStorage(t, 'PostgreSQL')) });
        t.match(await run(env, 'restore', file('0')), { code: 1, stderr: /EventStoreDB holds/ });
      }

      // Again, this time up to the building of the read models.
      await withStorage(env, (storage) =>
        loadBackup(storage, backup, () => createReadStream(long)),
      );
      await refusesToStart(t, env);
      t.match(await run(env, 'restore', file('0')), { code: 1, stderr: /another backup/ });

      t.match(await run(env, 'restore', long), { code: 0 });
      await run(env, 'backup', file(kind));
      const ids = async (path) => (await contentsOf(path)).events.map(({ id }) => id).join();
      t.ok((await ids(file(kind))) === (await ids(long)), 'each event is there once, in order');
      await (await startReplica(env)).close();
      if (kind === 'PostgreSQL') return;
      const withoutLog = { ...env, EVENTSTORE_URL: '' };
      t.match(await run(withoutLog, 'backup', file('no log')), { stderr: /another event log/ });
      const usedLog = { ...env, ...(await newStorage(t, 'PostgreSQL')) };
      t.match(await run(usedLog, 'restore', long), { code: 1, stderr: /EventStoreDB holds/ });
    });
  }

  await t.test("a later release's migrations bring a backup's rows up to date", async (t) => {
    const folder = file('migrations');
    cpSync(MIGRATIONS, folder, { recursive: true });
    writeFileSync(
      join(folder, '998.do.then.sql'),
      `create table z_parents (id int generated always as identity primary key, note jsonb);
       create table a_children (parent int references z_parents, tags text[]);
       insert into z_parents (note) values ('"seeded"')`,
    );
    writeFileSync(
      join(folder, '999.do.later.sql'),
      'alter table profiles rename name to known_as; update profiles set known_as = upper(known_as)',
    );
    const [{ header }, ...rest] = await partsOf(file('0'));
    const older = await writeBackup(file('older'), [
      { header: { ...header, migrations: [...header.migrations, 998] } },
      { table: { name: 'a_children', columns: ['parent', 'tags'] }, rows: [['7', '{"a,b",NULL}']] },
      { table: { name: 'z_parents', columns: ['id', 'note'] }, rows: [['7', 'null']] },
      ...rest,
    ]);
    const read = () => createReadStream(older);
    await withStorage(await newStorage(t, 'PostgreSQL'), async ({ sql, store }) => {
      await loadBackup({ sql, store }, await inspectBackup(read()), read, folder);
      const values = async (query) => (await query.values()).flat();
      t.same(await values(sql`select known_as from profiles order by 1`), [
        'FIRST ADMIN',
        'REVIEWER',
      ]);
      t.same(await values(sql`select tags::text from a_children`), ['{"a,b",NULL}']);
      t.same(await values(sql`select note::text from z_parents`), ['null']);
      t.same(await values(sql`insert into z_parents default values returning id`), [8]);
      await t.rejects(sql`insert into a_children values (99)`, { code: '23503' });
    });
  });
}

const skip = process.env.TEST_DATABASE_URL ? false : 'needs TEST_DATABASE_URL';
t.test('an installation moves between the kinds of storage', { skip }, suite);
