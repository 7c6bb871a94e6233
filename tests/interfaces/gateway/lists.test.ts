import { setImmediate as nextRound } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import t from 'tap';
import { changedTopics } from '../../../application/gateway/list-changes.js';
import { offeringOf } from '../../../application/gateway/offers.js';
import { isTurnOver, nextTurn } from '../../../application/main-thread.js';
import { bytesOf, cachedListBytes, pageOf } from '../../../interfaces/gateway/pages.js';
import { eventually } from '../../support/eventually.js';
import { startFixture, tool } from '../../support/fixture-server.js';
import { startRig } from '../../support/gateway-rig.js';

const rig = await startRig(t);
const url = 'https://unused.example';
const times = (length, make) => Array.from({ length }, (_, n) => make(n));
const named = (names) => names.map((name) => ({ kind: 'tool', name }));
const viewOf = (slug) => {
  const { catalog, access } = rig.snapshot();
  return { catalog, gateway: access.gateways.get(slug) };
};

function firstPage(slug) {
  const { catalog, gateway } = viewOf(slug);
  const offering = (each) => offeringOf(gateway, each, catalog.get(each.serverId), 'tool');
  return bytesOf(pageOf(gateway.servers.map(offering), 'tool', 'legacy', ''));
}

async function allPages(client) {
  const pages = [];
  for (let cursor; pages.length === 0 || cursor;) {
    const { result } = await client.rpc('tools/list', { cursor });
    pages.push(result.tools);
    cursor = result.nextCursor;
  }
  return pages;
}

/** Keeps every turn used up until the returned function is called, so that other work waits. */
function holdUpTurns() {
  let isHeld = true;
  async function occupy(owner) {
    while (isHeld) {
      await nextTurn(owner, 1e-6);
      while (!isTurnOver());
    }
  }
  const holding = Promise.all(['one', 'other'].map(occupy));
  return () => ((isHeld = false), holding);
}

t.test('pages hold what is selected, in order, across servers and blocks', async (t) => {
  const slugs = ['ab', 'a', 'a-b', 'a0'];
  const tools = times(500, (n) => tool(`t${n}`, { description: 'é😀'.repeat(n % 90) }));
  for (const slug of slugs) rig.serve(slug, { url, tools }, { unapproved: ['t7'] });
  const some = tools.map(({ name }) => name).filter((_, n) => n % 3 > 0);
  const client = rig.gateway('mixed', [
    'ab',
    { slug: 'a', capabilities: named(some) },
    'a-b',
    'a0',
  ]);
  const expected = slugs
    .flatMap((slug) =>
      tools
        .filter(({ name }) => name !== 't7' && (slug !== 'a' || some.includes(name)))
        .map((each) => ({ ...each, name: `${slug}__${each.name}` })),
    )
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  for (const modern of [false, true, false]) {
    const pages = await allPages(client.with({ modern }));
    t.ok(isDeepStrictEqual(pages, [expected.slice(0, 1000), expected.slice(1000)]));
  }
});

t.test('a small page is one buffer for equal gateways, and outlives other changes', async (t) => {
  rig.serve('still', { url, tools: [tool('a')] });
  for (const slug of ['one', 'two']) rig.gateway(slug, ['still']);
  const [before] = firstPage('one');
  rig.serve('elsewhere', { url, tools: [tool('b')] });
  t.ok([firstPage('one'), firstPage('two')].every(([bytes]) => bytes === before));
});

t.test('large pages of gateways that all differ are slices of the same bytes', async (t) => {
  const tools = times(400, (n) => tool(`t${n}`, { description: 'x'.repeat(1000) }));
  rig.serve('wide', { url, tools });
  const names = tools.map(({ name }) => name);
  const pageWithout = (n) => {
    rig.gateway('nearly', [{ slug: 'wide', capabilities: named(names.toSpliced(n, 1)) }]);
    return firstPage('nearly').slice(1, -1);
  };
  const shared = new Set(pageWithout(0).map(({ buffer }) => buffer));
  const cached = cachedListBytes();
  t.ok(times(50, pageWithout).every((page) => page.every(({ buffer }) => shared.has(buffer))));
  t.ok(cachedListBytes() <= cached);
});

t.test('no more than 64 MiB of lists are kept', async (t) => {
  const tools = times(33, (n) => tool(`t${n}`, { description: 'x'.repeat(60_000) }));
  rig.serve('heavy', { url, tools });
  rig.gateway('heavy', ['heavy']);
  const { catalog, gateway } = viewOf('heavy');
  for (let n = 0; n < 40; n++) {
    const offering = offeringOf(gateway, {}, { ...catalog.get('id-heavy') }, 'tool');
    bytesOf(pageOf([offering], 'tool', 'legacy', ''));
  }
  t.equal(Math.ceil(cachedListBytes() / 2 ** 20), 64);
});

t.test('a withdrawal, or a revocation, holds for a list that is waiting', async (t) => {
  const tools = times(30, (n) => tool(`t${n}`, { description: 'x'.repeat(10_000) }));
  rig.serve('late', { url, tools });
  const [kept, revoked] = [rig.gateway('late', ['late']), rig.client('late')];
  const release = holdUpTurns();
  const answers = [kept, revoked].map((client) => client.rpc('tools/list'));
  for (const client of [kept, revoked]) await client.rpc('ping');
  rig.serve('late', { url, tools }, { unapproved: ['t0'] });
  rig.revoke(revoked.key);
  await release();
  const [{ result }, { status }] = await Promise.all(answers);
  t.same([result.tools.length, result.tools[0].name, status], [29, 'late__t1', 401]);
});

t.test('a withdrawal holds for a read that waits for its template to be matched', async (t) => {
  const resourceTemplates = [{ name: 'any', uriTemplate: 'doc://{id}' }];
  const server = await startFixture(t, { resourceTemplates });
  rig.serve('slow', server);
  const client = rig.gateway('slow', ['slow']);
  const release = holdUpTurns();
  const answers = ['kept', 'gone'].map((id) => client.read(`omp://slow/doc://${id}`));
  await client.rpc('ping');
  rig.serve('slow', server, { withheld: [{ kind: 'resource', name: 'doc://gone' }] });
  await release();
  const [kept, gone] = await Promise.all(answers);
  t.same([kept.error, gone.error.code], [undefined, -32002]);
  t.equal(server.received('resources/read').length, 1);
});

t.test('of the templates that match, the first that the gateway serves is recorded', async (t) => {
  const templates = ['doc://{+a}', 'doc://{a}', 'doc://{b}'];
  const resourceTemplates = templates.map((uriTemplate) => ({ name: 'n', uriTemplate }));
  const { client } = await rig.expose('order', { resourceTemplates }, { unapproved: templates[0] });
  await client.read('omp://order/doc://1');
  t.match(await rig.recordsOf('order'), [{ capability: 'doc://{a}' }]);
});

t.test('a change that is undone before its turn comes is told twice', async (t) => {
  const tools = [tool('a')];
  rig.serve('brief', { url, tools });
  const client = rig.gateway('brief', ['brief']);
  const early = await client.listen();
  const release = holdUpTurns();
  await nextRound();
  rig.serve('brief', { url, tools: [] });
  rig.serve('brief', { url, tools });
  const late = await client.listen();
  rig.serve('brief', { url, tools, prompts: [{ name: 'p' }] });
  await release();
  const heard = ({ messages }) => messages.map(({ method }) => method.split('/')[1]);
  await eventually('both are told', () => [early, late].every((s) => heard(s).includes('prompts')));
  t.same([heard(early), heard(late)], [['tools', 'tools', 'prompts'], ['prompts']]);
});

t.test('a topic has changed exactly when its list has', async (t) => {
  const names = fc.subarray(['a', 'b', 'c'.repeat(70)]);
  const server = fc.record({ names, reworded: names, unapproved: names });
  const selection = (slug) =>
    fc.oneof(
      fc.constantFrom([], [slug]),
      names.map((some) => [{ slug, capabilities: named(some) }]),
    );
  const gateway = fc.tuple(selection('p'), selection('q'));
  const step = fc.oneof(
    fc
      .tuple(fc.constantFrom('p', 'q'), server)
      .map(([slug, { names, reworded, unapproved }]) => () => {
        const tools = names.map((name) => tool(name, { title: `${reworded.includes(name)}` }));
        rig.serve(slug, { url, tools }, { unapproved });
      }),
    gateway.map((all) => () => rig.gateway('moving', all.flat(), { team: 'blue' })),
    gateway.map((all) => () => rig.gateway('moving', all.flat().reverse())),
  );
  const client = rig.gateway('moving', []);
  let [view, listed] = [viewOf('moving'), [[]]];
  const outcomes = new Set();
  for (const take of fc.sample(step, { seed: 1, numRuns: 120 })) {
    take();
    const now = await allPages(client);
    const differs = !isDeepStrictEqual(now, listed);
    outcomes.add(`${differs} ${[...(await changedTopics(view, viewOf('moving')))].join()}`);
    [view, listed] = [viewOf('moving'), now];
  }
  t.same([...outcomes].sort(), ['false ', 'true tools']);
});

t.test('nothing was logged as an error', async (t) => t.same(rig.errors, []));
