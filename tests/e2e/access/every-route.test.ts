import { readdirSync } from 'node:fs';
import t from 'tap';
import { startFixture, tool } from '../../support/fixture-server.js';
import { apiClient, startLedger, TEAM } from '../../support/ledger.js';
import { addPerson } from '../../support/people.js';
import { PEOPLE, STRANGERS, TEAM_ROLES } from './rows.js';

const files = readdirSync(import.meta.dirname).filter((file) => file.endsWith('.table.js'));
const tables = await Promise.all(files.sort().map((file) => import(`./${file}`)));
const rows = tables.flatMap((table) =>
  Object.keys(table.rows).map((key) => {
    const [method, target] = key.split(' ');
    return { key, method, target, route: `${method} ${target.split('?')[0]}`, ...table.rows[key] };
  }),
);

const ledger = await startLedger(t);
const fixture = await startFixture(t, { tools: [tool('search')] });
await ledger.publish('files', fixture);
await ledger.api('POST', '/teams', { slug: 'others', name: 'Others' });

// The outsider owns another team, and the three with dead credentials are otherwise all-powerful.
const mighty = { role: 'owner', platformRole: 'admin' };
const as = {
  platformAdmin: await addPerson(ledger, { platformRole: 'admin' }),
  auditor: await addPerson(ledger, { platformRole: 'auditor' }),
  outsider: await addPerson(ledger, { role: 'owner', team: 'others' }),
  suspended: await addPerson(ledger, mighty),
  gatewayKey: apiClient(ledger.url, (await ledger.api('POST', '/keys', { name: 'agent' })).key),
  enrolmentCode: apiClient(
    ledger.url,
    (await ledger.api('POST', `/people/${ledger.admin}/enrolment-code`)).code,
  ),
  nobody: apiClient(ledger.url, undefined),
};
for (const role of TEAM_ROLES) as[role] = await addPerson(ledger, { role });
await ledger.api('POST', `/people/${as.suspended.id}/suspend`);

const ids = { teams: TEAM, servers: 'files', people: as.member.id, members: as.member.id };
const world = { t, ledger, fixture, as, ids };
for (const table of tables) await table.setUp?.(world);

const filled = (target) =>
  target.replaceAll(/([\w-]+)\/\{[^}]+\}/g, (_, segment) => {
    if (segment in ids) return `${segment}/${ids[segment]}`;
    throw new Error(`${target} needs world.ids['${segment}'], from a table's setUp.`);
  });

/** `allowed`, or the status of the refusal. */
async function attempt(row, role) {
  const { method } = row;
  const isProbe = method !== 'GET' && !row.send;
  // Whom the API does not know is turned away before any body or fixture matters.
  const needsFixture = row.send && (!STRANGERS.includes(role) || row.allowed.includes(role));
  const sent = needsFixture ? await row.send(world, role) : {};
  const path = sent.path ?? (row.send ? row.target.replaceAll(/[{}]/g, '') : filled(row.target));
  const { status } = isProbe
    ? await as[role].request(method, path, 'probe', { 'content-type': 'application/x-probe' })
    : await as[role].request(method, path, sent.body);
  return (isProbe ? status === 415 : status < 400) ? 'allowed' : status;
}

function expected({ allowed, hidden = [] }, role) {
  if (allowed.includes(role)) return 'allowed';
  if (STRANGERS.includes(role)) return 401;
  return hidden.includes(role) ? 404 : 403;
}

async function check(t, row, roles, expect) {
  const found = await Promise.all(roles.map(async (role) => [role, await attempt(row, role)]));
  const wanted = roles.map((role) => [role, expect(role)]);
  t.strictSame(Object.fromEntries(found), Object.fromEntries(wanted), row.key);
}

t.test('every route has a row, and every row a route', async (t) => {
  const { paths } = await ledger.api('GET', '/openapi.json');
  const routes = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path}`),
  );
  const covered = rows.map(({ route }) => route);
  const missing = routes.filter((route) => !covered.includes(route));
  t.strictSame(missing, [], 'add these to a table in tests/e2e/access; rows.ts says how');
  t.strictSame(
    covered.filter((route) => !routes.includes(route)),
    [],
  );
});

t.test('each role is let in or refused as its row says', async (t) => {
  for (const row of rows) {
    // Somebody gets through on the same path, so a 404 cannot come from a missing fixture.
    t.ok(row.allowed.length > 0, `${row.key} allows somebody`);
    await check(t, row, [...PEOPLE, ...STRANGERS], (role) => expected(row, role));
  }
});

t.test('an archived team can be read as before, and changed by nobody', async (t) => {
  await ledger.api('POST', `/teams/${TEAM}/archive`);
  for (const row of rows.filter(({ ofTeam, send }) => ofTeam && !send)) {
    const isOpen = row.method === 'GET' || row.evenArchived;
    await check(t, row, row.allowed, () => (isOpen ? 'allowed' : 409));
  }
});
