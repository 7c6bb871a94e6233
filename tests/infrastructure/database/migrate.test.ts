import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { migrate } from '../../../infrastructure/database/migrate.js';
import { StartupError } from '../../../infrastructure/startup-error.js';
import { freshStorage, silentLog } from '../../support/storage.js';
import { fails } from '../event-store/fixtures.js';

const { DATABASE_URL: url, DATA_DIR: dataDir } = await freshStorage(t, { eventStore: '' });
const database = await openDatabase(url ? { url } : { dataDir }, silentLog);
const { sql } = database;
const folder = mkdtempSync(join(tmpdir(), 'mcp-ledger [a] (b) {c,d} '));
t.teardown(() => database.close().then(() => rmSync(folder, { recursive: true })));

cpSync(join(import.meta.dirname, '../../../infrastructure/database/migrations'), folder, {
  recursive: true,
});
const add = (name, script) => writeFileSync(join(folder, `${name}.sql`), script);
const exists = async (table) => (await sql`select to_regclass(${table}) as id`)[0].id !== null;

await t.test('replicas that start together apply each migration once', async (t) => {
  add('902.do.once', 'create table once (n int);\ninsert into once values (1);\n');
  await Promise.all([1, 2, 3, 4].map(() => migrate(sql, folder)));
  t.equal((await sql`select from once`).length, 1);
});

await t.test('if one migration fails, none is applied', async (t) => {
  add('901.do.earlier', 'create table earlier ();');
  add('903.do.broken', 'create table broken (); select 1 / 0;');
  await t.rejects(migrate(sql, folder), /division by zero/);
  t.strictSame([await exists('earlier'), await exists('broken')], [false, false]);
  rmSync(join(folder, '903.do.broken.sql'));
});

await t.test('a migration numbered below an applied one is not skipped', async (t) => {
  await migrate(sql, folder);
  t.ok(await exists('earlier'));
});

await t.test('a changed migration is refused, but not for its line endings', async (t) => {
  add('902.do.once', 'create table once (n int);\r\ninsert into once values (1);\r\n');
  await migrate(sql, folder);
  add('902.do.once', 'create table twice ();');
  t.match((await fails(t, migrate(sql, folder), StartupError)).message, /different release/);
});

await t.test('a table that a migration renames or drops is known as such', async (t) => {
  add('902.do.once', 'create table once (n int);\ninsert into once values (1);\n');
  add('904.do.renamed', 'alter table once rename to renamed; drop table earlier;');
  await sql`create table foreign_one ()`;
  await migrate(sql, folder);
  const names = ['once', 'renamed', 'earlier', 'foreign_one', 'secrets'];
  const known = await sql`select name from migrated_tables where name = any(${names}) order by 1`;
  t.same([...known], [{ name: 'renamed' }, { name: 'secrets' }]);
});

await t.test('a database from a newer release is refused', async (t) => {
  t.match((await fails(t, migrate(sql), StartupError)).message, /newer release.*migration 901/);
});
