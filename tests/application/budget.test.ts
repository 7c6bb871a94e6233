import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import t from 'tap';
import { createBudget } from '../../application/budget.js';
import { Gathered } from '../../domain/gathered.js';

const MIB = 2 ** 20;
const SEEDED = { seed: 13, numRuns: 100 };

/** Asks for a MiB `count` times, and gives the holds that got it at once. */
const grab = (pool, count, caller, server?) =>
  Array.from({ length: count }, () => pool.hold(caller, server)).filter(
    (hold) => hold.reserve(MIB, 'unlimited') === undefined,
  );

t.test(
  'a caller can fill half of a pool and a server a third, and the next has room',
  async (t) => {
    const { requests, answers } = createBudget(3 * 60 * MIB);
    t.equal(grab(requests, 100, 'a').length, 30);
    t.equal(grab(requests, 100, 'b').length, 15);
    t.equal(grab(answers, 100, 'a', 'one').length, 20);
    t.equal(grab(answers, 100, 'b', 'one').length, 0);
    t.equal(grab(answers, 1, 'a', 'other').length, 1);
  },
);

t.test('room that comes free goes to the caller who holds least', async (t) => {
  const { answers } = createBudget(3 * 60 * MIB);
  const [first] = grab(answers, 100, 'greedy', 'one');
  const waiting = answers.hold('modest', 'one').reserve(MIB, 'brief');
  first.release();
  t.equal(await waiting, true);
});

t.test('a message that is larger than the whole pool goes alone', async (t) => {
  const { answers } = createBudget(3 * 4 * MIB);
  const [earlier] = grab(answers, 1, 'a');
  const waiting = answers.hold('b').reserve(32 * MIB, 'unlimited');
  t.equal(answers.levels().waiting, 1);
  earlier.release();
  t.equal(await waiting, true);
});

t.test('holds that grow in any order all end, and only the eldest passes the limit', async (t) => {
  const steps = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1, maxLength: 5 });
  const party = fc.constantFrom('a', 'b', 'c');
  const users = fc.array(fc.tuple(party, party, steps), { maxLength: 30, size: 'max' });
  const pools = fc.constantFrom('answers', 'readings');
  const property = fc.asyncProperty(pools, users, async (name, all) => {
    const pool = createBudget(300)[name];
    let [peak, left] = [0, all.length];
    all.forEach(async ([caller, server, sizes]) => {
      const hold = pool.hold(caller, server);
      let bytes = 0;
      for (const size of sizes) {
        await hold.reserve((bytes += size), 'unlimited');
        peak = Math.max(peak, pool.levels().held);
      }
      hold.release();
      left--;
    });
    await nextTurn();
    return left === 0 && peak <= 100 + 5 * 40 && pool.levels().held === 0;
  });
  await t.resolves(fc.assert(property, SEEDED));
});

t.test('gathered bytes come out as they went in', async (t) => {
  const moves = fc.array(fc.oneof(fc.uint8Array({ maxLength: 50 }), fc.nat(60)), {
    size: 'max',
    maxLength: 30,
  });
  const property = fc.property(moves, (all) => {
    const gathered = new Gathered(100);
    const [put, taken] = [[], []];
    for (const move of all) {
      if (typeof move === 'number') taken.push(gathered.take(Math.min(move, gathered.length)));
      else gathered.append(Buffer.from(put[put.push(move) - 1]));
    }
    return Buffer.concat([...taken, gathered.take()]).equals(Buffer.concat(put));
  });
  t.doesNotThrow(() => fc.assert(property, SEEDED));
});

t.test('slow messages get a turn each, and a backlog delays no other caller', async (t) => {
  const { answers } = createBudget(3 * MIB);
  const order = [];
  const backlog = Array.from({ length: 3 }, async () => {
    await answers.hold('greedy').turn(MIB);
    for (const until = performance.now() + 25; performance.now() < until;);
    order.push('large');
    setImmediate(() => order.push('loop'));
  });
  const modest = answers
    .hold('modest')
    .turn(50_000)
    .then(() => order.push('modest'));
  await Promise.all([...backlog, modest]);
  t.equal(order.join(' '), 'modest large loop large loop large');
});
