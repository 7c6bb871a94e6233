import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { writeNewFile } from '../../../infrastructure/backup/backup-file.js';
import { createCipher, keyId } from '../../../infrastructure/secrets/cipher.js';
import { contentsOf, writeBackup } from '../../support/backups.js';
import { runCli } from '../../support/cli.js';
import { scratchFiles } from '../../support/scratch-files.js';

const file = scratchFiles(t);
const key = randomBytes(32);
const DATA_DIR = file('target');

const header = { release: '0.1.0', createdAt: '2026-01-01T00:00:00.000Z', migrations: [1, 2] };
const metadata = { version: 1, actor: 'system', at: header.createdAt, requestId: 'r' };
const audit = { action: 'team.create', target: { type: 'team', id: 'a' }, team: 'a' };
const event = (data, more = {}) => ({
  id: randomUUID(),
  stream: 'team-a',
  revision: 0,
  type: 'TeamCreated',
  data: { slug: 'a', name: 'A', owner: 'o', ...data },
  metadata: { ...metadata, audit, ...more },
});
const table = { name: 'secrets', columns: ['id', 'owner', 'sealed'] };
const parts = [
  { header },
  { table, rows: [['1', 'server:1', createCipher(key).seal('server:1', 'value')]] },
  { events: [event({ name: 'first' }), event({ name: 'second' })] },
];
const whole = readFileSync(await writeBackup(file('whole'), parts));
const lines = gunzipSync(whole)
  .toString()
  .split(/(?<=\n)/);
const zipped = (text) => gzipSync([text].flat().join(''));

const restore = (path, flags = [], env = { ENCRYPTION_KEY: key.toString('base64') }) =>
  runCli(['restore', path, ...flags], { env: { DATA_DIR, ...env } });

async function refuses(t, path, cause, env?) {
  const { code, stderr } = await restore(path, [], env);
  t.not(code, 0);
  t.match(stderr, cause);
  t.notMatch(stderr, /\n +at /, 'with no stack trace');
  t.notOk(existsSync(DATA_DIR), 'and nothing is created');
}

t.test('any rows and events come back as they were, however the bytes arrive', async (t) => {
  const row = fc.array(fc.option(fc.string({ unit: 'binary' })), { minLength: 3, maxLength: 3 });
  const property = fc.asyncProperty(
    fc.array(row),
    fc.array(fc.jsonValue({ stringUnit: 'binary' })),
    fc.integer({ min: 7, max: 500 }),
    async (rows, values, size) => {
      const events = values.map((value) => event({ value, lone: '\ud800' }));
      const path = await writeBackup(file('any'), [{ header }, { table, rows }, { events }]);
      const bytes = readFileSync(path);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) =>
        bytes.subarray(n * size, (n + 1) * size),
      );
      const read = await contentsOf(Readable.from(chunks));
      const found = [read.tables.secrets.map(Object.values), read.events];
      return JSON.stringify(found) === JSON.stringify([rows, events]);
    },
  );
  await t.resolves(fc.assert(property, { seed: 8, numRuns: 40 }));
});

t.test('a whole backup and its key pass the check, which writes nothing', async (t) => {
  const { code, json } = await restore(file('whole'), ['--check', '--json']);
  t.equal(code, 0);
  t.hasStrict(json, { events: 2, rows: 1, auditSize: 2, keys: [keyId(key)], unreadable: 0 });
  t.notOk(existsSync(DATA_DIR));
});

t.test('a file that is cut short anywhere, or has any byte changed, is refused', async (t) => {
  const passed = [];
  for (let at = 0; at < whole.length; at += 5) {
    const changed = Buffer.from(whole);
    changed[at] ^= 0x01;
    for (const bytes of [whole.subarray(0, at), changed]) {
      const read = await contentsOf(Readable.from([bytes])).catch(({ message }) => message);
      // Some bits, such as gzip's time stamp, say nothing about the contents.
      const isSame = bytes === changed && read.events?.length === 2;
      if (isSame ? !gunzipSync(bytes).equals(gunzipSync(whole)) : !/backup/.test(read)) {
        passed.push(at);
      }
    }
  }
  t.same(passed, []);
});

for (const [what, bytes, cause] of [
  ['half a file', whole.subarray(0, whole.length / 2), /damaged or incomplete/],
  ['an empty file', '', /damaged or incomplete/],
  ['an unpacked backup', lines.join(''), /not a backup.*Leave it compressed/],
  ['another gzip file', zipped('select 1;\n'), /not a backup/],
  ['a file without its end', zipped(lines.slice(0, -1)), /no last line/],
  ['a file with a line missing', zipped(lines.toSpliced(3, 1)), /checksum/],
  ['an edited file', zipped(lines.join('').replace('first', 'frist')), /checksum/],
  ['a file with a broken line', zipped(lines.with(3, '{"event":\n')), /line 4 is malformed/],
  ['two backups in one', Buffer.concat([whole, whole]), /follows its last line/],
  ['a later format', zipped(lines[0].replace('"version":1', '"version":2')), /newer release/],
]) {
  t.test(`${String(what)} is refused`, (t) => refuses(t, file('bad', bytes), cause));
}

t.test('a checksum that holds is not enough', async (t) => {
  const path = file('crafted');
  await writeBackup(path, parts, { auditRoot: 'another' });
  await refuses(t, path, /audit root/);
  await writeBackup(path, [...parts, { events: [{ ...event({}), id: 'one' }] }]);
  await refuses(t, path, /no store would take/);
  await writeBackup(path, [...parts, { events: [event({}, { version: 99 })] }]);
  await refuses(t, path, /newer release/);
  await writeBackup(path, [...parts, { events: [{ ...event({}), type: 'TeamFrozen' }] }]);
  await refuses(t, path, /TeamFrozen at revision 0 of team-.* its type is unknown/);
  await writeBackup(path, [...parts, { events: [event({ owner: 7 })] }]);
  await refuses(t, path, /data\.owner does not fit/);
  await writeBackup(path, parts.with(0, { header: { ...header, migrations: [1, 9999] } }));
  await refuses(t, path, /newer release/);
});

t.test('a missing file and a folder are named', async (t) => {
  await refuses(t, file('missing'), /no such file/);
  await refuses(t, dirname(DATA_DIR), /must be a file/);
});

t.test('a wrong key is named before anything is written', async (t) => {
  const other = randomBytes(32);
  const env = { ENCRYPTION_KEY: other.toString('base64') };
  await refuses(t, file('whole'), new RegExp(`is the key ${keyId(other)}.*${keyId(key)}`), env);
  await refuses(t, file('whole'), /No key is set/, {});
  const both = { ...env, ENCRYPTION_KEY_PREVIOUS: key.toString('base64') };
  t.match(await restore(file('whole'), ['--check'], both), { code: 0 });
  t.match(await restore(file('whole'), ['--check', '--allow-unreadable'], env), {
    code: 0,
    stdout: /No key that is set opens 1 secret/,
  });
});

t.test('a file has its name only once it is whole, and replaces none', async (t) => {
  const path = scratchFiles(t)('backup.gz');
  const cutShort = writeNewFile(path, async (write) => {
    await write(whole);
    t.match(readdirSync(dirname(path)), [/\.partial$/]);
    throw new Error('cut short');
  });
  await t.rejects(cutShort, { message: 'cut short' });
  t.same(readdirSync(dirname(path)), []);
  await writeNewFile(path, (write) => write(whole));
  t.equal(statSync(path).mode & 0o777, 0o600);
  await t.rejects(
    writeNewFile(path, (write) => write(Buffer.of(1))),
    { message: /never overwritten/ },
  );
  t.same(readFileSync(path), whole);
});

t.test('a file that appears while a backup is being written is not replaced', async (t) => {
  const path = scratchFiles(t)('backup.gz');
  const overtaken = writeNewFile(path, () => writeNewFile(path, (write) => write(whole)));
  await t.rejects(overtaken, { message: /never overwritten/ });
  t.same(readdirSync(dirname(path)), ['backup.gz']);
  t.ok(readFileSync(path).equals(whole));
});
