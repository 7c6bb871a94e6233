import { Readable } from 'node:stream';
import Fastify from 'fastify';
import t from 'tap';
import { createTurns } from '../../../application/turns.js';
import { deferred } from '../../../domain/deferred.js';
import { answerProblem } from '../../../interfaces/api/problems.js';
import { createReadTurns } from '../../../interfaces/api/read-turns.js';
import { eventually } from '../../support/eventually.js';

await t.test('turns go round the parties, however much one of them has waiting', async (t) => {
  const turns = createTurns({ atOnce: 1, each: 1 });
  let order = '';
  const gone = new AbortController();
  const run = (party, signal?) => turns.run(party, async () => void (order += party), signal);
  const all = Array.from('aaaaabbc', (party) => run(party));
  const abandoned = run('d', gone.signal);
  gone.abort(new Error('Gone.'));
  await t.rejects(abandoned, /Gone/);
  await Promise.all(all);
  t.equal(order, 'aabcabaa');
});

async function serve(t, limits) {
  const turns = createReadTurns(4, {
    waitMs: 60_000,
    perPerson: 3,
    streamsPerPerson: 2,
    ...limits,
  });
  const app = Fastify({ forceCloseConnections: true });
  const state = { begun: 0, released: deferred() };
  app.decorate('storageRefusal', () => undefined);
  app.setErrorHandler(answerProblem);
  app.addHook('onSend', async (_, reply) => turns.onSend(reply));
  app.get('/slow', (_, reply) =>
    turns.answer(reply, async () => {
      state.begun++;
      await state.released.promise;
      return {};
    }),
  );
  async function* endless() {
    for (;;) yield 'x'.repeat(65_536);
  }
  app.get('/download', (_, reply) =>
    turns.answer(reply, async () => reply.send(Readable.from(turns.paced(reply, endless())))),
  );
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  t.teardown(() => app.close());
  return { state, get: (path, signal?) => fetch(url + path, { signal }) };
}

const outcome = async (answer) =>
  `${answer.status} ${(await answer.json()).code} ${answer.headers.get('retry-after')}`;

await t.test('a read past a person’s bound is refused at once, and the rest go on', async (t) => {
  const { state, get } = await serve(t, {});
  const all = [1, 2, 3, 4].map(() => get('/slow'));
  t.equal(await outcome(await Promise.race(all)), '429 too_many_reads 5');
  state.released.resolve();
  t.same((await Promise.all(all)).map(({ status }) => status).sort(), [200, 200, 200, 429]);
});

await t.test('a read that has waited too long is refused, and never runs', async (t) => {
  const { state, get } = await serve(t, { waitMs: 20 });
  const all = [get('/slow'), get('/slow')];
  t.equal(await outcome(await Promise.race(all)), '503 reads_busy 5');
  state.released.resolve();
  await Promise.all(all);
  t.equal(state.begun, 1);
});

await t.test(
  'a download that is not read holds no turn, and a person has only a few',
  async (t) => {
    const { get } = await serve(t, {});
    const hangUp = new AbortController();
    const unread = [await get('/download', hangUp.signal), await get('/download')];
    t.equal(await outcome(await get('/download')), '429 too_many_reads 5');
    hangUp.abort();
    await eventually('there is room again', async () => (await get('/download')).ok);
    t.ok(unread.every(({ ok }) => ok));
  },
);
