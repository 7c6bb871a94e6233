import t from 'tap';
import { z } from 'zod';
import { createCommands, systemCommand } from '../../application/command.js';
import { eventType } from '../../domain/events.js';
import { openDatabase } from '../../infrastructure/database/database.js';
import { migrate } from '../../infrastructure/database/migrate.js';
import { createPostgresEventStore } from '../../infrastructure/event-store/postgres-event-store.js';
import { freshStorage, silentLog } from '../support/storage.js';

const { DATABASE_URL: url, DATA_DIR: dataDir } = await freshStorage(t);
const database = await openDatabase(url ? { url } : { dataDir }, silentLog);
await migrate(database.sql);
const store = createPostgresEventStore(database, silentLog);
t.teardown(() => store.close().then(() => database.close()));

const readModels = { catchUp: async () => true };
const commands = createCommands(store, readModels);
const counter = {
  category: 'mcpledger_counter',
  events: {
    Counted: eventType(1, z.object({ by: z.number().optional() }), {
      neededBy: ({ by }) => by !== undefined,
    }),
  },
  initial: 0,
  fold: (n, events) => n + events.length,
  audit: ({ data }) =>
    data.silent ? undefined : { action: 'counter.count', target: { type: 'counter', id: 'a' } },
};
const counted = (data = {}) => ({ type: 'Counted', data });
const execute = (id, decide, options?) =>
  commands.execute(systemCommand(), counter, id, decide, options);

t.test('simultaneous commands each decide on the state that they append to', async (t) => {
  const all = Array.from({ length: 6 }, () => execute('busy', (seen) => [counted({ seen })]));
  const done = await Promise.all(all);
  t.same(done.map(({ before }) => before).sort(), [0, 1, 2, 3, 4, 5]);
});

t.test('a command that always loses the race gives up and writes nothing', async (t) => {
  const overtaken = {
    ...store,
    async append(...args) {
      await execute('lost', () => [counted()]);
      return store.append(...args);
    },
  };
  const loser = createCommands(overtaken, readModels);
  await t.rejects(
    loser.execute(systemCommand(), counter, 'lost', () => [counted()]),
    { code: 'busy' },
  );
  t.equal((await commands.load(counter, 'lost')).state, 12);
});

t.test('events beyond one append are refused, unless each is true alone', async (t) => {
  const large = () => Array.from({ length: 3 }, () => counted({ text: 'x'.repeat(500_000) }));
  await t.rejects(execute('large', large), { code: 'too_large' });
  t.match(await execute('large', large, { divisible: true }), { before: 0, state: 3, revision: 2 });
});

t.test('a change of state that has no audit entry is not written', async (t) => {
  await t.rejects(
    execute('silent', () => [counted(), counted({ silent: true })]),
    /Counted would change state without an audit entry/,
  );
  t.equal((await commands.load(counter, 'silent')).state, 0);
});

t.test(
  'an event that could not be read back is not written, nor are those beside it',
  async (t) => {
    const misfit = () => [counted(), counted({ by: 'two' })];
    await t.rejects(execute('misfit', misfit, { divisible: true }), /data\.by does not fit/);
    await t.rejects(
      execute('misfit', () => [{ type: 'Undeclared', data: {} }]),
      /Undeclared cannot be written/,
    );
    t.equal(await store.readLast('mcpledger_counter-misfit'), undefined);
  },
);

t.test('each event is written at the lowest version that says all of it', async (t) => {
  await execute('versions', () => [counted(), counted({ by: 2 }), counted()]);
  const versions = [];
  for await (const batch of store.readStream('mcpledger_counter-versions')) {
    versions.push(...batch.map(({ metadata }) => metadata.version));
  }
  t.same(versions, [1, 2, 1]);
});

t.test('a stream with an event from a newer release takes no command', async (t) => {
  const metadata = { version: 99, ...systemCommand(), at: new Date().toISOString() };
  await store.append('mcpledger_counter-newer', -1, [
    { ...counted(), id: crypto.randomUUID(), metadata },
  ]);
  const refusal = { kind: 'unavailable', code: 'unreadable_event' };
  await t.rejects(
    execute('newer', () => [counted()]),
    refusal,
  );
  await t.rejects(commands.record(systemCommand(), counter, 'newer', counted()), refusal);
  t.equal((await store.readLast('mcpledger_counter-newer')).revision, 0);
});
