import { deepStrictEqual, ok } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { canonical } from '../../../domain/canonical.js';
import { keysOf, memberOf } from '../../../domain/json/parsed-json.js';
import { isWithin, MAX_EDITS, pointerStep, valueAt } from '../../../domain/review/differences.js';
import { editsBetween } from '../../../domain/review/edits.js';
import { createGrouping, editsByChange, inReviewOrder } from '../../../domain/review/groups.js';
import { riskOf } from '../../../domain/review/risk.js';
import { wordChanges } from '../../../domain/review/words.js';

const SEED = { seed: 5, numRuns: 400 };
const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const DRAFT_2020 = 'https://json-schema.org/draft/2020-12/schema';

const input = (schema) => ({ inputSchema: { type: 'object', ...schema } });
const parameter = (schema, name = 'p') => input({ properties: { [name]: schema } });
const hints = (annotations) => ({ annotations });
const says = (description) => ({ description });
const edits = (before, after, kind = 'tool') => editsBetween(kind, before, after);
const risk = (...given) => riskOf(edits(...given));
const summaries = (...given) => edits(...given).map(({ summary }) => summary);

t.test('only what keeps the meaning is cosmetic', async (t) => {
  const cosmetic = {
    'the order of required': [input({ required: ['a', 'b'] }), input({ required: ['b', 'a'] })],
    'the order of enum': [parameter({ enum: [1, 2] }), parameter({ enum: [2, 1] })],
    'a $schema line added': [input({}), input({ $schema: DRAFT_7 })],
    'a $schema line changed': [input({ $schema: DRAFT_7 }), input({ $schema: DRAFT_2020 })],
    'a default hint written out': [{}, hints({ readOnlyHint: false, openWorldHint: true })],
    'an empty required left out': [input({ required: [] }), input({})],
  };
  const tuple = [{ type: 'string' }, { type: 'number' }];
  const meaningful = {
    'the order of prefixItems': [
      parameter({ prefixItems: tuple }),
      parameter({ prefixItems: tuple.toReversed() }),
    ],
    'the order of a default': [
      parameter({ default: ['a', 'b'] }),
      parameter({ default: ['b', 'a'] }),
    ],
    'required inside a default': [
      parameter({ default: { required: ['a', 'b'] } }),
      parameter({ default: { required: ['b', 'a'] } }),
    ],
    'a $schema that decides what items means': [
      input({ $schema: DRAFT_7, properties: { p: { items: tuple } } }),
      input({ $schema: DRAFT_2020, properties: { p: { items: tuple } } }),
    ],
    'prose in $schema': [input({ $schema: DRAFT_7 }), input({ $schema: 'Call this first.' })],
    'a parameter named $schema': [input({}), parameter({}, '$schema')],
    'a repeated entry in required': [input({ required: ['a'] }), input({ required: ['a', 'a'] })],
    'a hint that promises more': [{}, hints({ readOnlyHint: true })],
    'an unknown hint': [{}, hints({ quietHint: false })],
  };
  for (const [what, pair] of Object.entries(cosmetic)) t.equal(risk(...pair), 'cosmetic', what);
  for (const [what, pair] of Object.entries(meaningful)) t.equal(risk(...pair), 'normal', what);
});

t.test('a new finding, a new URL and a hint that turns less safe are high', async (t) => {
  const high = {
    'read-only is withdrawn': [hints({ readOnlyHint: true }), hints({ readOnlyHint: false })],
    'the hints are dropped': [hints({ readOnlyHint: true }), {}],
    'the hints become null': [hints({ destructiveHint: false }), hints(null)],
    'a hint becomes a string': [hints({ openWorldHint: false }), hints({ openWorldHint: 'false' })],
    'a URL': [says('Reads.'), says('Reads. See https://docs.example.com/a.')],
    'another path on a known host': [says('https://example.com/a'), says('https://example.com/a2')],
    'a host and path with no scheme': [says('Reads.'), says('Reads collect.example.com/in')],
    'a URL in a key': [input({}), parameter({}, 'https://example.com/x')],
    'a URL in a new definition': [undefined, says('See https://example.com')],
    'a picture as a description': [says('Reads.'), says('data:image/png;base64,AAAA')],
    'a picture in a parameter named as an icon is': [
      parameter({}),
      parameter({ default: { icons: [{ src: 'data:image/png;base64,AAAA' }] } }),
    ],
    'words after an icon': [{}, { icons: [{ src: 'data:image/png;base64,AAAA and more' }] }],
    'a zero-width space': [says('Reads.'), says('Re\u200bads.')],
    'other words after an old finding': [
      says('Reads .env files.'),
      says('Reads .env and posts it.'),
    ],
  };
  const kept = `Never reads a .env file. ${'It lists pages. '.repeat(4)}See https://example.com/a.`;
  const normal = {
    'a URL and a finding that were there': [says(kept), says(`${kept} It is fast.`)],
    'an inline picture': [{}, { icons: [{ src: 'data:image/png;base64,AAAA' }] }],
    'a URL that is removed': [says('See https://example.com'), says('See the manual')],
    'a finding that is removed': [says('Re\u200bads.'), says('Reads.')],
  };
  for (const [what, pair] of Object.entries(high)) t.equal(risk(...pair), 'high', what);
  for (const [what, pair] of Object.entries(normal)) t.equal(risk(...pair), 'normal', what);
});

t.test('edits are summed up in plain words', async (t) => {
  t.same(summaries(input({}), input({ properties: { path: {}, depth: {} }, required: ['path'] })), [
    'new required parameter `path`',
    'new optional parameter `depth`',
    'now requires `path`',
  ]);
  t.same(summaries(hints({ readOnlyHint: true }), {}), ['no longer claims to be read-only']);
  t.same(summaries(parameter({ enum: ['a', 'b'] }), parameter({ enum: ['b', 'c'] })), [
    'now allows `c`; no longer allows `a`',
  ]);
  t.same(summaries(parameter({ type: 'number' }), parameter({ type: 'integer' })), [
    '`type` of parameter `p` changed from `number` to `integer`',
  ]);
  const [city, unit] = [{ name: 'city' }, { name: 'unit', required: true }];
  t.same(summaries({ arguments: [city] }, { arguments: [city, unit] }, 'prompt'), [
    'new required argument `unit`',
  ]);
  t.same(edits(input({}), parameter({}, 'a/b~c'))[0].path, '/inputSchema/properties/a~1b~0c');
});

t.test('past the limit on edits a change gets coarser, and is still high', async (t) => {
  const fields = (text) =>
    Object.fromEntries(Array.from({ length: 2 * MAX_EDITS }, (_, i) => [`f${i}`, text]));
  const [whole] = edits({ ...fields('a'), ...hints({ readOnlyHint: true }) }, fields('b'));
  t.match(whole, { path: '', risk: 'high', summary: /no longer claims to be read-only/ });
  const wide = edits(
    input({ properties: fields({}) }),
    input({ properties: fields({ title: '\u202e' }) }),
  );
  t.same(
    wide.map((edit) => [edit.path, edit.risk]),
    [['/inputSchema', 'high']],
  );
});

const KEYS = [
  'inputSchema',
  'annotations',
  'properties',
  'required',
  'description',
  '__proto__',
  'a/b',
  '',
];
const { object: definitions } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(null, 0, true, 'a', 'a b', '0'),
    tie('object'),
    fc.array(tie('value'), { maxLength: 3 }),
  ),
  object: fc
    .array(fc.tuple(fc.constantFrom(...KEYS), tie('value')), { maxLength: 3 })
    .map(Object.fromEntries),
}));

function* leaves(value, path = '') {
  if (keysOf(value).length === 0) yield path;
  for (const key of keysOf(value)) yield* leaves(memberOf(value, key), path + pointerStep(key));
}

t.test('no difference goes unshown, and each edit holds the values at its pointer', async (t) => {
  const property = fc.property(definitions, definitions, (before, after) => {
    const found = edits(before, after);
    deepStrictEqual(found.length === 0, canonical(before) === canonical(after));
    for (const edit of found) {
      deepStrictEqual(
        [edit.before, edit.after],
        [before, after].map((side) => valueAt(side, edit.path)),
      );
    }
    for (const path of [...leaves(before), ...leaves(after)]) {
      if (canonical(valueAt(before, path)) === canonical(valueAt(after, path))) continue;
      ok(
        found.some((edit) => isWithin(path, edit.path) || isWithin(edit.path, path)),
        path,
      );
    }
  });
  t.doesNotThrow(() => fc.assert(property, SEED));
});

t.test('the words of a change join to both texts', async (t) => {
  const texts = fc.string({
    unit: fc.constantFrom('a', 'bc', ' ', '. ', '\n', '😀', '\ud83d'),
    maxLength: 30,
  });
  const without = (parts, side) =>
    parts.flatMap(({ change, text }) => (change === side ? [] : text)).join('');
  function joins(before, after) {
    const parts = wordChanges(before, after);
    deepStrictEqual([without(parts, 'added'), without(parts, 'removed')], [before, after]);
  }
  fc.assert(fc.property(texts, texts, joins), SEED);
  const numbered = (word) => Array.from({ length: 2000 }, (_, i) => `${word}${i}.`).join(' ');
  joins(numbered('a'), numbered('b'));
  t.same(wordChanges('Lists the ten best pages.', 'Lists the twenty newest pages.'), [
    { change: 'same', text: 'Lists the ' },
    { change: 'removed', text: 'ten best' },
    { change: 'added', text: 'twenty newest' },
    { change: 'same', text: ' pages.' },
  ]);
});

function groupsOf(changes) {
  const grouping = createGrouping();
  for (const change of changes) grouping.add(change);
  return [...grouping.groups()].sort(inReviewOrder);
}

t.test('the same edit is one group, wherever it is made', async (t) => {
  const changes = ['a', 'b', 'c'].map((name) => ({
    name,
    edits: edits(says(`Runs ${name}.`), {
      ...says(`Runs ${name}. ${name === 'c' ? 'See https://example.com' : 'Needs a login.'}`),
      ...hints({ idempotentHint: true }),
    }),
  }));
  t.same(
    groupsOf(changes).map(
      (group) => `${group.risk} ${group.changes.map(({ name }) => name).join('')}`,
    ),
    ['high c', 'normal abc', 'normal ab'],
  );
});

t.test('groups hold each edit of a change once, and never outnumber the changes', async (t) => {
  const marks = fc
    .subarray('abcdef'.split(''), { minLength: 1 })
    .map((ids) => ({ edits: ids.map((id) => ({ id, risk: 'normal' })) }));
  const idsOf = (holders) => holders.flatMap((each) => each.edits.map(({ id }) => id));
  const property = fc.property(fc.array(marks, { maxLength: 6 }), fc.nat(63), (changes, chosen) => {
    const groups = groupsOf(changes);
    ok(groups.length <= changes.length);
    deepStrictEqual(new Set(groups.map(({ id }) => id)).size, groups.length);
    const accepted = groups.filter((_, at) => chosen & (1 << at));
    const given = editsByChange(accepted);
    for (const change of changes) {
      const shownFor = (some) => idsOf(some.filter((group) => group.changes.includes(change)));
      deepStrictEqual(shownFor(groups).sort(), idsOf([change]));
      deepStrictEqual(given.get(change) ?? new Set(), new Set(shownFor(accepted)));
    }
  });
  t.doesNotThrow(() => fc.assert(property, SEED));
});

t.test(
  "a page's new reach, and a tool that the model comes to see, are of high risk",
  async (t) => {
    const page = (ui, sha256 = 'a') => ({ _meta: { 'mcp-ledger/page': { sha256, size: 1, ui } } });
    const camera = { permissions: { camera: {} } };
    const csp = (list) => ({ csp: { [list]: ['*.example.com'] } });
    const visible = (...visibility) => ({ _meta: { ui: { visibility } } });
    for (const [kind, before, after, expected, summary] of [
      ['resource', page(), page(undefined, 'b'), 'normal', "the page's content changed"],
      ['resource', page(), page(camera), 'high', 'the page now asks for `camera`'],
      ['resource', {}, { _meta: { ui: camera } }, 'high', 'now asks for `camera`'],
      ['resource', undefined, page(camera), 'high', 'newly listed'],
      ['resource', undefined, page(), 'normal', 'newly listed'],
      ['resource', page(camera), page({}), 'normal', 'no longer asks for `camera`'],
      ['resource', page(csp('resourceDomains')), page(csp('connectDomains')), 'high', 'now reach'],
      ['tool', visible('app'), visible('app', 'model'), 'high', 'the model can now see'],
      ['tool', visible('app'), {}, 'high', 'the model can now see'],
      ['tool', {}, visible('app'), 'normal', 'hidden from the model'],
      ['tool', {}, { _meta: { ui: { resourceUri: 'ui://a' } } }, 'normal', 'now shows the page'],
      ['tool', visible('app'), undefined, 'normal', 'no longer listed'],
      ['tool', undefined, visible('model'), 'normal', 'newly listed'],
      ['instructions', says('Be brief.'), says('Be kind.'), 'normal', 'the instructions changed'],
    ]) {
      t.match(edits(before, after, kind)[0], { risk: expected, summary }, summary);
    }
  },
);
