import { randomBytes } from 'node:crypto';
import { copyFileSync, existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { createCipher, keyId } from '../../infrastructure/secrets/cipher.js';
import { beginRotation } from '../../infrastructure/secrets/keys.js';
import { reseal, sealedTables } from '../../infrastructure/secrets/reseal.js';
import { runCli } from '../support/cli.js';
import { startFixture, tool } from '../support/fixture-server.js';
import { startReplica } from '../support/ledger.js';
import { createStorage } from '../support/storage.js';

const VALUE = 'a-value-that-must-survive';
const fixture = await startFixture(t, { tools: [tool('search')] });
const storage = await createStorage({ serverUrl: '' });
const keyFile = join(storage.settings.DATA_DIR, 'encryption.key');
const keyText = () => readFileSync(keyFile, 'utf8');
const rotate = (env = {}, args = 'rotate-key --json') =>
  runCli(args, { env: { ...storage.settings, ...env } });

let ledger = await startReplica(storage.settings);
const { BOOTSTRAP_ADMIN_TOKEN } = ledger.settings;
t.teardown(() => ledger.close().then(() => storage.remove()));
await ledger.api('POST', '/teams', { slug: 'tools', name: 'Tools' });
await ledger.register('files', fixture, { auth: { mode: 'header', name: 'X-Key', value: VALUE } });
const jwks = async () => (await fetch(`${ledger.url}/.well-known/jwks.json`)).json();
const published = await jwks();

/** Starts again, and checks that the header value and the signing keys are still there. */
async function worksAfterStart(t) {
  ledger = await startReplica({ ...storage.settings, BOOTSTRAP_ADMIN_TOKEN });
  t.has(await ledger.refresh('files'), { ok: true });
  t.equal(fixture.received('tools/list').at(-1).headers['x-key'], VALUE);
  t.strictSame(await jwks(), published);
}

t.test('a data folder that is in use or absent is left alone', async (t) => {
  const before = keyText();
  t.match(await rotate(), { code: 1, stderr: /in use/ });
  const DATA_DIR = join(storage.settings.DATA_DIR, 'absent');
  t.match(await rotate({ DATA_DIR }), { code: 1, stderr: /no installation/ });
  t.same([keyText(), existsSync(DATA_DIR)], [before, false]);
});

t.test(
  're-sealing passes every row, keeps a write made meanwhile, and names what it cannot open',
  async (t) => {
    const { sql } = ledger.core;
    const [previous, current, lost] = [1, 2, 3].map(() => randomBytes(32));
    const seal = (key, id, value = `value ${id}`) => createCipher(key).seal(`owner ${id}`, value);
    await sql`create table later (id int primary key, owner text, sealed text)`;
    const rows = Array.from({ length: 600 }, (_, id) => {
      const key = id === 7 ? lost : id % 100 === 0 ? previous : current;
      return { id, owner: `owner ${id}`, sealed: seal(key, id) };
    });
    await sql`insert into later ${sql(rows)}`;
    // Stands in for a replica that replaces row 100 after it has been read.
    await sql.unsafe(`
    create function meanwhile() returns trigger language plpgsql as $$ begin
      update later set sealed = '${seal(current, 100, 'newer')}' where id = 100; return null;
    end $$;
    create trigger meanwhile after update on later
      for each row when (old.id = 0) execute function meanwhile()`);
    const table = (await sealedTables(sql)).find((each) => each.table === 'later');
    t.strictSame(await reseal(sql, table, { current, previous }), {
      table: 'later',
      resealed: 5,
      current: 593,
      skipped: 1,
      unreadable: [{ id: '7', owner: 'owner 7' }],
    });
    const after = await sql`select owner, sealed from later where id in (100, 500) order by id`;
    t.same(
      after.map(({ owner, sealed }) => createCipher(current).open(owner, sealed)),
      ['newer', 'value 500'],
    );
    await sql`drop table later`;
  },
);

t.test('a sealed column in an unknown form stops the rotation', async (t) => {
  const { sql } = ledger.core;
  await sql`create table odd (id int primary key, sealed_token text)`;
  await t.rejects(sealedTables(sql), /odd\.sealed_token/);
  await sql`drop table odd`;
});

t.test('a rotation that was cut short loses nothing, and the next run finishes it', async (t) => {
  await ledger.close();
  const before = keyText();
  copyFileSync(keyFile, `${keyFile}.previous`);
  beginRotation(storage.settings.DATA_DIR);
  const made = keyText();
  t.not(made, before, 'cut short before the new key was made, it makes one');
  await worksAfterStart(t);
  await ledger.close();
  const { code, json } = await rotate();
  t.equal(code, 0);
  t.has(
    json.tables.find(({ table }) => table === 'secrets'),
    { resealed: 1, unreadable: [] },
  );
  t.same([keyText(), existsSync(`${keyFile}.previous`)], [made, false]);
});

t.test('given keys are used as given, and what neither opens is reported', async (t) => {
  const [ENCRYPTION_KEY, generated] = [randomBytes(32).toString('base64'), keyText()];
  const failed = await rotate({ ENCRYPTION_KEY }, 'rotate-key');
  t.match(failed, { code: 1, stdout: /Can't open secrets .*ENCRYPTION_KEY_PREVIOUS/s });
  const there = await rotate({ ENCRYPTION_KEY, ENCRYPTION_KEY_PREVIOUS: generated });
  const back = await rotate({ ENCRYPTION_KEY_PREVIOUS: ENCRYPTION_KEY });
  for (const { code, json } of [there, back]) {
    t.same(
      [code, json.generated, json.tables.every(({ current }) => current === 0)],
      [0, false, true],
    );
  }
  t.equal(keyText(), generated);
});

t.test('the generated key is replaced, and the old one is needed no more', async (t) => {
  const before = keyText();
  const { code, stdout } = await rotate({}, 'rotate-key');
  t.equal(code, 0);
  t.match(stdout, /A new key/);
  t.notOk(stdout.includes(VALUE) || stdout.includes(keyText().trim()));
  t.not(keyText(), before);
  t.same([statSync(keyFile).mode & 0o777, existsSync(`${keyFile}.previous`)], [0o600, false]);
  await worksAfterStart(t);
});

t.test('each rotation is one audit entry, which holds no key', async (t) => {
  const entries = await ledger.list('/audit?action=encryption_key.rotate');
  const [keys, previous] = ['key', 'previous'].map((id) => entries.map(({ after }) => after[id]));
  t.equal(entries.length, 4, 'none for a run that was refused or had one key');
  t.same(previous.slice(1), keys.slice(0, -1));
  t.equal(keys.at(-1), keyId(Buffer.from(keyText(), 'base64')));
  t.ok(entries.every(({ actor, after }) => actor === 'system' && after.resealed > 0));
  t.notOk(JSON.stringify(entries).includes(keyText().trim()));
});
