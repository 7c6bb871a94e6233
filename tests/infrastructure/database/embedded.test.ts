import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  statSync,
  openSync,
  closeSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import t from 'tap';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { upkeep } from '../../../infrastructure/database/embedded.js';
import { StartupError } from '../../../infrastructure/startup-error.js';
import { eventually } from '../../support/eventually.js';
import { silentLog } from '../../support/storage.js';
import { fails } from '../event-store/fixtures.js';

const root = mkdtempSync(join(tmpdir(), 'mcp-ledger-'));
const dataDir = join(root, 'my data');
const [spy, output, failSync] = ['spy.cjs', 'output', 'fail-sync'].map((name) => join(root, name));
const open = (dataDir) => openDatabase({ dataDir }, silentLog);

/** Loaded into each of the writer's threads: reports real syncs of the WAL, or fails one. */
writeFileSync(
  spy,
  `const fs = require('node:fs');
  const { openSync, fsyncSync } = fs;
  const paths = new Map();
  fs.openSync = (path, ...rest) => {
    const file = openSync(path, ...rest);
    paths.set(file, String(path));
    return file;
  };
  fs.fsyncSync = (file) => {
    if (!/pg_wal.[0-9A-F]{24}$/.test(paths.get(file))) return fsyncSync(file);
    if (fs.existsSync(${JSON.stringify(failSync)})) {
      fs.unlinkSync(${JSON.stringify(failSync)});
      fs.writeSync(1, 'failed\\n');
      throw new Error('EIO');
    }
    fsyncSync(file);
    fs.writeSync(1, 'synced\\n');
  };
  require('node:module').syncBuiltinESMExports();`,
);

function startWriter() {
  const file = openSync(output, 'w');
  const child = spawn(
    process.execPath,
    [...process.execArgv, join(import.meta.dirname, 'writer-main.js'), dataDir],
    {
      env: { ...process.env, NODE_OPTIONS: `--require ${JSON.stringify(spy)}` },
      stdio: ['ignore', file, 'inherit'],
    },
  );
  closeSync(file);
  const exited = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), exited);
  t.teardown(kill);
  return kill;
}

const printed = () => readFileSync(output, 'utf8');
const acknowledged = () => [...printed().matchAll(/^acknowledged (\d+)\n/gm)].map((m) => +m[1]);
let killWriter;
let database;
t.teardown(async () => {
  await database?.close();
  rmSync(root, { recursive: true, force: true, maxRetries: 5 });
});

await t.test('a first start that is killed midway does not spoil the next', async (t) => {
  const draft = join(dataDir, 'postgres.new');
  const kill = startWriter();
  await eventually('a draft', () => existsSync(draft), 120);
  await kill();
  t.notOk(existsSync(join(dataDir, 'postgres')));
  // The worst that a later kill can leave: a draft that looks complete.
  writeFileSync(join(draft, 'PG_VERSION'), '18\n');

  killWriter = startWriter();
  await eventually('appends', () => acknowledged().length >= 50, 200);
  t.notOk(existsSync(draft));
  for (const folder of [dataDir, join(dataDir, 'postgres')]) {
    t.equal(statSync(folder).mode & 0o777, 0o700);
  }
});

await t.test('each commit is synced to disk before it is acknowledged', async (t) => {
  const before = printed()
    .split(/acknowledged \d+\n/)
    .slice(0, -1);
  t.ok(before.length >= 50);
  t.strictSame(
    before.filter((lines) => !lines.includes('synced')),
    [],
  );
});

await t.test('a second process is refused the folder', async (t) => {
  const error = await fails(t, open(dataDir), StartupError);
  t.match(error.message, /in use by another mcp-ledger process.*DATA_DIR/);
});

await t.test('a failed sync acknowledges nothing until the database has recovered', async (t) => {
  writeFileSync(failSync, '');
  const sequel = await eventually(
    'recovery',
    () => /failed\n([^]*?)acknowledged/.exec(printed()),
    120,
  );
  t.match(sequel[1], /^stopped could not fsync[^]*synced/);
});

await t.test(
  'after kill -9 the folder opens at once, with every acknowledged append',
  async (t) => {
    await killWriter();
    database = await open(dataDir);
    const [{ count, last, counter }] = await database.sql`
    select count(*), max(revision) as last, (select position from event_counter) as counter
    from events`;
    t.ok(last >= acknowledged().at(-1));
    t.strictSame([count, counter, count % 3], [last + 1, last + 1, 0], 'and none in part');
  },
);

await t.test('the process that holds the folder cannot open it twice', async (t) => {
  await fails(t, open(dataDir), StartupError);
});

await t.test('concurrent transactions, failures and large values keep apart', async (t) => {
  const { sql } = database;
  await sql`create table numbers (n bigint)`;
  const large = 'é'.repeat(300_000);
  const work = (n) =>
    sql.begin(async (inside) => {
      await inside`insert into numbers values (${n})`;
      const [row] = await inside`select 6 / ${n % 3}::int, ${n ? '' : large}::text`;
      return row && n;
    });
  const numbers = Array.from({ length: 60 }, (_, n) => n);
  const [[echo], ...results] = await Promise.all([
    sql`select ${large}::text as text`,
    ...numbers.map((n) => work(n).catch((error) => error.code)),
  ]);
  t.ok(echo.text === large);
  t.strictSame(
    results,
    numbers.map((n) => (n % 3 ? n : '22012')),
  );
  t.strictSame((await sql`select count(*) from numbers`)[0], { count: 40 });
});

await t.test('a bigint is a number, and one too large for that is refused', async (t) => {
  const { sql } = database;
  t.equal((await sql`select 9007199254740991::bigint as n`)[0].n, Number.MAX_SAFE_INTEGER);
  await fails(t, sql`select 9007199254740993::bigint`, RangeError);
});

await t.test('upkeep clears dead rows and bounds the log to replay after a crash', async (t) => {
  const { sql } = database;
  await sql`insert into numbers select generate_series(1, 5000)`;
  await sql`delete from numbers`;
  const [{ written }] = await sql`select pg_current_wal_lsn() as written`;
  await upkeep(sql);
  const [after] = await sql`
    select pg_relation_size('numbers') as size, redo_lsn >= ${written}::pg_lsn as checkpointed
    from pg_control_checkpoint()`;
  t.strictSame(after, { size: 0, checkpointed: true });
});

await t.test('a DATA_DIR that cannot be used is named, and left as it is', async (t) => {
  const foreign = join(root, 'foreign');
  mkdirSync(join(foreign, 'postgres'), { recursive: true });
  writeFileSync(join(foreign, 'postgres', 'notes'), 'keep');
  for (const folder of [spy, foreign, foreign]) {
    t.match((await fails(t, open(folder), StartupError)).message, /^Cannot open .* DATA_DIR/);
  }
  t.equal(readFileSync(join(foreign, 'postgres', 'notes'), 'utf8'), 'keep');
});
