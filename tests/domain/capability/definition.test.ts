import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import t from 'tap';
import { readEntry, textOf } from '../../../domain/capability/definition.js';
import { lookOutFor, startListing } from '../../../domain/capability/listing.js';
import { readPage } from '../../../domain/capability/page.js';
import {
  headerParameters,
  parameterHeaders,
} from '../../../domain/capability/parameter-headers.js';
import { clip } from '../../../domain/clip.js';
import { tool } from '../../support/fixture-server.js';

const SEEDED = { seed: 1, numRuns: 300 };
const read = (entry, kind = 'tool') => readEntry(kind, JSON.stringify(entry));
const page = (entries) => entries.map((entry) => JSON.stringify(entry));
const many = (count, from = 0) =>
  page(Array.from({ length: count }, (_, i) => tool(`t${from + i}`)));

t.test('the fingerprint is the SHA-256 of sorted keys without the top _meta', async (t) => {
  const json = '{"name":"a", "_meta":{"n":1},"__proto__":{"z":1.0,"_meta":2}}';
  t.strictSame(readEntry('prompt', json).definition, {
    kind: 'prompt',
    name: 'a',
    text: new TextEncoder().encode('{"__proto__":{"_meta":2,"z":1},"name":"a"}'),
    fingerprint: '1d60ab048b602305d3ba42d6014c658b8a53091763ad6d295fb0043cbbbbe213',
  });
});

t.test('key order and spacing never change a fingerprint, and any other field does', async (t) => {
  const reversed = (_, v) =>
    v && typeof v === 'object' && !Array.isArray(v)
      ? Object.fromEntries(Object.entries(v).reverse())
      : v;
  const holds = (extra) => {
    const { definition } = read(tool('a', { extra }));
    const [fingerprint, text] = [definition.fingerprint, textOf(definition)];
    const respelled = readEntry('tool', JSON.stringify(tool('a', { extra }), reversed, 2));
    return (
      respelled.definition.fingerprint === fingerprint &&
      textOf(readEntry('tool', text).definition) === text &&
      read(tool('a', { extra: [extra] })).definition.fingerprint !== fingerprint
    );
  };
  t.doesNotThrow(() => fc.assert(fc.property(fc.jsonValue(), holds), SEEDED));
});

t.test('clipping counts code points and comes before hashing', async (t) => {
  const holds = (text, length) => clip(text, length) === Array.from(text).slice(0, length).join('');
  const texts = fc.string({ unit: 'binary' });
  t.doesNotThrow(() => fc.assert(fc.property(texts, fc.nat(12), holds), SEEDED));
  const sized = (more) =>
    read(tool('a', { title: '😀'.repeat(200 + more), description: 'd'.repeat(10_000 + more) }));
  t.strictSame(sized(70_000), sized(0));
  t.notSame(sized(-1), sized(0));
});

t.test('an entry without a usable identifier is skipped, with the reason', async (t) => {
  const cases = [
    ['tool', 'text', 'not an object'],
    ['tool', { name: '' }, 'no name'],
    ['prompt', { name: 7 }, 'no name'],
    ['resource', { name: 'a' }, 'no uri'],
    ['resource_template', { name: 'a', uri: 'a:b' }, 'no uriTemplate'],
    ['tool', tool('n'.repeat(1001)), 'name longer than 1000 characters'],
    ['resource', { name: 'n'.repeat(1001), uri: 'a:b' }, 'name longer than 1000 characters'],
    ['resource', { name: 'a', uri: 'u'.repeat(1001) }, 'uri longer than 1000 characters'],
    ['tool', tool('a\0'), 'name contains NUL or a lone surrogate'],
    ['tool', tool('a\ud83d'), 'name contains NUL or a lone surrogate'],
  ];
  for (const [kind, entry, skipped] of cases) t.strictSame(read(entry, kind), { skipped });
  t.ok(read(tool('😀'.repeat(1000))).definition);
  t.equal(read({ name: 'a', uri: 'memo:insights' }, 'resource').definition.name, 'memo:insights');
});

t.test('a definition may have 64 KiB and 64 levels, and no more', async (t) => {
  const room = 65_536 - read(tool('a', { x: '' })).definition.text.length;
  t.ok(read(tool('a', { x: 'x'.repeat(room) })).definition);
  t.match(read(tool('a', { x: `${'x'.repeat(room - 1)}é` })), { overLimit: /64 KiB: a$/ });
  const nested = (n) => readEntry('tool', `{"name":"a","x":${'['.repeat(n)}${']'.repeat(n)}}`);
  t.ok(nested(63).definition);
  t.match(nested(64), { overLimit: /deeper than 64/ });
});

function listingTools() {
  const listing = startListing('tool', lookOutFor([]));
  return (entries, cursor) => {
    const result = `{"tools":[${entries.join()}]}`;
    listing.addPage(readPage({ kind: 'tool', result, awaited: new Set(), isOverLimit: false }));
    return listing.next(cursor);
  };
}

t.test('the first of a repeated identifier is kept, and skips are counted by reason', async (t) => {
  const entries = [tool('a'), tool('a', { title: 'Second' }), {}, {}];
  t.strictSame(listingTools()(page(entries), undefined).reading, {
    definitions: [read(tool('a')).definition],
    skipped: [
      { kind: 'tool', reason: 'no name', count: 2 },
      { kind: 'tool', reason: 'repeated name', count: 1 },
    ],
    warnings: [],
  });
});

t.test('a kind may have 500 entries and 500 pages, and no more', async (t) => {
  const afterTwoPages = (last) => {
    const add = listingTools();
    add(many(300), 'next');
    return add(last, undefined);
  };
  t.equal(afterTwoPages(many(200, 300)).reading.definitions.length, 500);
  t.match(afterTwoPages([...many(200, 300), '{}']), { overLimit: /more than 500 tools/ });
  const afterPage500 = (cursor) => {
    const add = listingTools();
    for (let i = 1; i < 500; i++) add([], `${i}`);
    return add([], cursor);
  };
  t.ok(afterPage500(undefined).reading);
  t.match(afterPage500('more'), { overLimit: /more than 500 pages/ });
});

const mirrored = (type, name) => ({ type, 'x-mcp-header': name });
const parameters = headerParameters(
  JSON.stringify({
    inputSchema: {
      properties: {
        text: mirrored('string', 'Text'),
        deep: { properties: { n: mirrored('integer', 'N'), on: mirrored('boolean', 'On') } },
      },
    },
  }),
);

t.test('marked arguments become headers, unless absent or null', async (t) => {
  t.strictSame(
    parameterHeaders(parameters, '{"text":"eu 1","deep":{"n":42.0,"on":false}}').headers,
    {
      'Mcp-Param-Text': 'eu 1',
      'Mcp-Param-N': '42',
      'Mcp-Param-On': 'false',
    },
  );
  t.strictSame(parameterHeaders(parameters, '{"deep":{"n":9223372036854775807}}').headers, {
    'Mcp-Param-N': '9223372036854775807',
  });
  for (const args of [undefined, '{}', '{"text":null,"deep":3}', '{"text":["a"]}']) {
    t.strictSame(parameterHeaders(parameters, args), { headers: {} });
  }
});

t.test('any text gives a safe header value that decodes to it', async (t) => {
  const holds = (text) => {
    const value = parameterHeaders(parameters, JSON.stringify({ text })).headers['Mcp-Param-Text'];
    const encoded = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
    const decoded = encoded === undefined ? value : Buffer.from(encoded, 'base64').toString();
    return /^[ -~]+$/.test(value) && value === value.trim() && decoded === text;
  };
  const examples = [[''], [' a'], ['a\r\nX: y'], ['a\n'], ['=?base64?YQ==?=']];
  const texts = fc.oneof(fc.string(), fc.string({ unit: 'binary' }));
  t.doesNotThrow(() => fc.assert(fc.property(texts, holds), { ...SEEDED, examples }));
});

t.test('a mirrored argument that is given twice is refused', async (t) => {
  for (const args of ['{"text":"a","t\\u0065xt":"b"}', '{"deep":{"n":1},"deep":{}}']) {
    t.match(parameterHeaders(parameters, args), { problem: /given twice/ });
  }
});

// As for the review-corpus benchmark, with an expected.json of fingerprints in each server's folder.
const { CORPUS } = process.env;
const skip = !CORPUS && 'CORPUS names no folder of real releases';
t.test('real releases get their known fingerprints', { skip }, async (t) => {
  const load = (path) => JSON.parse(readFileSync(`${CORPUS}/${path}`, 'utf8'));
  const lists = { tool: 'tools', prompt: 'prompts', resource: 'resources' };
  const kinds = Object.entries({ ...lists, resource_template: 'resourceTemplates' });
  for (const slug of readdirSync(CORPUS)) {
    for (const { file, fingerprints } of load(`${slug}/expected.json`)) {
      const release = load(`${slug}/${file}`);
      const found = kinds
        .flatMap(([kind, key]) => release[key].map((entry) => read(entry, kind).definition))
        .map(({ kind, name, fingerprint }) => [`${kind}:${name}`, fingerprint]);
      t.strictSame(Object.fromEntries(found), fingerprints, `${slug} ${file}`);
    }
  }
});
