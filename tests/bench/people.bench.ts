// What a change to one person or key, and a page of each list, cost among 500 and 50,000 people.
import { randomBytes, randomUUID } from 'node:crypto';
import { openDatabase } from '../../infrastructure/database/database.js';
import { createTestBrowser, openLink } from '../support/browser.js';
import { eventually } from '../support/eventually.js';
import { gatewayClient } from '../support/gateway-client.js';
import { apiClient, TEAM } from '../support/ledger.js';
import { startServeProcess } from '../support/serve-process.js';
import { createStorage, silentLog } from '../support/storage.js';
import { cpuMeter } from './cpu.js';
import { seedPeople } from './many-people.js';
import { atMost, inTurns, median } from './report.js';

const SIZES = (process.env.BENCH_PEOPLE ?? '500,50000').split(',').map(Number);
const ROUNDS = 7;
const IN_A_ROUND = 10;
const UNLIMITED = { RATE_LIMIT_PER_KEY: '1000000', RATE_LIMIT_PER_PERSON: '1000000' };

async function install(size) {
  const storage = await createStorage({ eventStore: '' });
  const token = randomBytes(32).toString('hex');
  const settings = { ...storage.settings, ...UNLIMITED, BOOTSTRAP_ADMIN_TOKEN: token };
  const founder = await startServeProcess(settings);
  await founder.api('POST', '/teams', { slug: TEAM, name: 'Tools' });
  await founder.api('POST', '/gateways', { slug: 'main', name: 'Main', team: TEAM, servers: [] });
  const database = await openDatabase({ url: settings.DATABASE_URL }, silentLog);
  const seeded = await seedPeople(database.sql, size, TEAM);
  await founder.stop();
  await database.sql`vacuum analyze`;

  const ledger = await startServeProcess(settings);
  await eventually('it is ready', async () => (await fetch(`${ledger.url}/readyz`)).ok, 300);
  const cpuMs = cpuMeter(ledger.run.child.pid, database.sql);
  const [ms, mib] = [await cpuMs(), ledger.memory().now / 2 ** 20].map(Math.round);
  console.log(`${size} people: a start takes ${ms} ms of CPU and ${mib} MiB`);
  const active = seeded.filter((_, number) => number % 10 < 9);
  async function remove() {
    await ledger.stop();
    await database.close();
    await storage.remove();
  }
  return { ...ledger, cpuMs, anybody: () => active.pop(), remove };
}

const newcomer = () => ({ name: 'Newcomer', email: `${randomUUID()}@example.com` });
const listing = (path) => (ledger) => () => ledger.api('GET', `${path}?limit=50`);

/** Each prepares, unmeasured, and gives what is measured. */
const ACTS = {
  'Making a key': (ledger) => () => ledger.api('POST', '/keys', { name: 'New' }),
  async 'Revoking a key'(ledger) {
    const { id } = await ledger.api('POST', '/keys', { name: 'Old' });
    return () => ledger.api('DELETE', `/keys/${id}`);
  },
  'Using a key'(ledger) {
    const client = gatewayClient(`${ledger.url}/mcp/main`, ledger.anybody().key);
    return async () => {
      for (let calls = 0; calls < 10; calls++) {
        if ((await client.rpc('tools/list')).status !== 200) throw new Error('Refused');
      }
    };
  },
  'Adding a person': (ledger) => () => ledger.api('POST', '/people', newcomer()),
  'Renaming a person': (ledger) => () =>
    ledger.api('PATCH', `/people/${ledger.anybody().id}`, newcomer()),
  'Suspending a person': (ledger) => () =>
    ledger.api('POST', `/people/${ledger.anybody().id}/suspend`),
  'Erasing a person': (ledger) => () => ledger.api('DELETE', `/people/${ledger.anybody().id}`),
  async 'Signing in'(ledger) {
    const { url } = await ledger.api('POST', `/people/${ledger.anybody().id}/sign-in-link`);
    return async () => {
      const browser = createTestBrowser();
      await browser.submit(await openLink(browser, url), {}, { until: ledger.url });
      if (browser.proofs.size === 0) throw new Error('Not signed in');
    };
  },
  async 'Joining the team'(ledger) {
    const { id, email } = await ledger.api('POST', '/people', newcomer());
    const { code } = await ledger.api('POST', `/people/${id}/enrolment-code`);
    const { token } = await apiClient(ledger.url, undefined).api('POST', '/enrol', { code });
    return async () => {
      const invitation = await ledger.api('POST', `/teams/${TEAM}/invitations`, { email });
      await apiClient(ledger.url, token).api('POST', `/invitations/${invitation.id}/accept`);
    };
  },
  async 'Being put in the team'(ledger) {
    const { id } = await ledger.api('POST', '/people', newcomer());
    return () =>
      ledger.api('PUT', `/teams/${TEAM}/members/${id}?members=false`, { role: 'editor' });
  },
  'A page of people': listing('/people'),
  'A page of members': listing(`/teams/${TEAM}/members`),
  'A page of teams': listing('/teams'),
  'A page of gateways': listing('/gateways'),
  'A page of keys': listing('/keys'),
  'A page of tokens': listing('/tokens'),
};

async function cpuOfOne(ledger, prepare) {
  const acts = [];
  while (acts.length < IN_A_ROUND) acts.push(await prepare(ledger));
  const before = await ledger.cpuMs();
  for (const act of acts) await act();
  return ((await ledger.cpuMs()) - before) / IN_A_ROUND;
}

if (process.env.TEST_DATABASE_URL) {
  const all = [];
  try {
    for (const size of SIZES) all.push(await install(size));
    for (const [what, prepare] of Object.entries(ACTS)) {
      const samples = await inTurns(all, ROUNDS, (ledger) => cpuOfOne(ledger, prepare));
      const ms = samples.map(median);
      atMost(
        `${what}, ${ms.map((each) => each.toFixed(1)).join(' → ')} ms`,
        ms.at(-1) / ms[0],
        1.5,
        '×',
      );
    }
  } finally {
    for (const each of all) await each.remove();
  }
} else console.log('Skipped: this benchmark needs PostgreSQL. Set TEST_DATABASE_URL.');
