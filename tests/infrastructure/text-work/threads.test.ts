import t from 'tap';
import { createTextWork } from '../../../infrastructure/text-work/threads.js';
import { tool } from '../../support/fixture-server.js';

const quiet = () => {};
const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
const textOf = (rest?) => ({ kind: 'tool', text: JSON.stringify(tool('a', rest)) });
const adding = (notes) => ({ kind: 'tool', later: textOf({ notes }).text });
/** Far past the limit on a definition, so that it takes many seconds on any machine. */
const endless = adding('cc to send to a '.repeat(300_000));

t.test('a task is given up at its deadline or when it throws, and the next runs', async (t) => {
  const { run } = createTextWork(log, 300);
  t.strictSame(await run('a', 'analyse', endless), { value: undefined, ms: 300 });
  t.match(await run('a', 'judge', { kind: 'tool', text: '{' }), { value: undefined });
  t.strictSame((await run('a', 'judge', { kind: 'prompt', text: '{"name":"a"}' })).value, {
    invalid: undefined,
  });
});

t.test('a stall of the main thread is not held against a task', async (t) => {
  const { run } = createTextWork(log, 300);
  await run('a', 'judge', textOf());
  await run('b', 'judge', textOf());
  const judged = run('c', 'judge', textOf());
  const before = process.cpuUsage();
  while (process.cpuUsage(before).user < 450_000);
  t.strictSame((await judged).value, { invalid: undefined });
});

t.test('heavy servers share one thread, so a light one waits for none of them', async (t) => {
  const { run } = createTextWork(log, 400);
  await Promise.all(['a', 'b'].map((id) => run(id, 'analyse', endless)));
  const order = [];
  const noted = (id, ...task) => run(id, ...task).then(() => order.push(id));
  const heavy = ['a', 'b'].map((id) => noted(id, 'analyse', endless));
  for (let n = 0; n < 3; n++) await noted('light', 'judge', textOf());
  await Promise.all(heavy);
  t.equal(order.at(-1), 'b', order.join());
});
