import t from 'tap';
import { isTurnOver, nextTurn } from '../../application/main-thread.js';

const useUpTurn = () => {
  while (!isTurnOver());
};

t.test('the event loop goes round between jobs that each use up a turn', async (t) => {
  const order = [];
  async function job() {
    await nextTurn('crowd');
    order.push('job');
    setImmediate(() => order.push('loop'));
    useUpTurn();
  }
  await Promise.all([job(), job(), job(), job()]);
  t.notMatch(order.join(), 'job,job,job');
});

t.test("a newcomer passes another's backlog, and a light job a crowd of heavy ones", async (t) => {
  for (const [ownerOf, weight] of [
    [() => 'one', 1],
    [String, 100],
  ]) {
    const order = [];
    const job = (name, ...turn) => nextTurn(...turn).then(() => order.push(name));
    const crowd = Array.from({ length: 100 }, (_, n) => job(n, ownerOf(n), weight));
    await crowd[9].then(() => job('newcomer', 'newcomer', 1));
    await Promise.all(crowd);
    t.ok(order.indexOf('newcomer') < 15);
  }
});

t.test('a heavy job is reached although light ones never stop coming', async (t) => {
  let isReached = false;
  let passed = 0;
  const heavy = nextTurn('heavy', 50).then(() => (isReached = true));
  for (; !isReached && passed < 1000; passed++) await nextTurn('light');
  await heavy;
  t.ok(passed > 1 && passed < 1000);
});
