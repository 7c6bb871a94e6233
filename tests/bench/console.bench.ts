// What a server with 2,000 changed capabilities costs the browser's main thread. It counts that
// thread's own CPU time, so a busy machine matters little.
import { button, field, requireBrowser, startBrowser } from '../support/console.js';
import { startFixture } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { largestRelease } from './largest-server.js';
import { atMost } from './report.js';

const PRESSES = 30;

const release = (version) =>
  largestRelease((i) => ({
    description: `Number ${i} of release ${version + i}. ${'It does its job. '.repeat(12)}`,
  }));

requireBrowser();
const closers = [];
const scope = {
  teardown: (close) => closers.unshift(close),
  fail(message) {
    throw new Error(message);
  },
};
const ledger = await startLedger(scope);
const fixture = await startFixture(scope, release(1));
await ledger.publish('large', fixture);
Object.assign(fixture, release(2));
await ledger.refresh('large');

const page = await (await startBrowser(scope, ledger)).open(scope, '/servers/large');
const devtools = await page.context().newCDPSession(page);
await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });

async function busyMs() {
  await page.evaluate('new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))');
  const { metrics } = await devtools.send('Performance.getMetrics');
  return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
}

async function measure(what, limit, work, times = 1) {
  const before = await busyMs();
  for (let time = 0; time < times; time++) await work(time);
  atMost(what, ((await busyMs()) - before) / times, limit, ' ms');
}

const shown = (selector) => page.waitForSelector(selector, { state: 'attached' });

await shown('.tabs');
await measure('Opening the capabilities', 500, async () => {
  await page.click('.tabs [href$="capabilities"]');
  await shown('.capabilities li');
});
await field(page, 'Search capabilities').focus();
const typed = 'number 499 of release 501. it does';
await measure('A key typed into their search', 50, (at) => page.keyboard.press(typed[at]), PRESSES);

await page.getByRole('link', { name: 'Overview' }).click();
await shown('.notice a');
await measure('Opening the review', 500, async () => {
  await page.click('.notice a');
  await shown('article');
});
await measure('Moving to the next change', 50, () => page.keyboard.press('j'), PRESSES);
await measure('Selecting all', 100, () => page.keyboard.press('*'));
await page.keyboard.press('a');
await button(page.getByRole('dialog'), 'Approve').click();
await page.getByText('2,000 approved').waitFor();

for (const close of closers) await close();
