import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import t from 'tap';
import { invalidReason } from '../../../domain/capability/validity.js';
import { MODERN, startFixture, tool } from '../../support/fixture-server.js';

const reasonFor = (kind, entry) => invalidReason(kind, JSON.parse(JSON.stringify(entry)));
const input = (rest) => tool('a', { inputSchema: { type: 'object', ...rest } });
const output = (rest) => tool('a', { outputSchema: { type: 'object', ...rest } });
const mirrored = (name, type = 'string') => ({ type, 'x-mcp-header': name });
const resource = (rest) => ({ name: 'a', uri: 'memo:a', ...rest });
const tree = { type: 'object', properties: { child: { $ref: '#/$defs/tree' } } };

/** The kind, the entry, and the reason if it is invalid. */
const CASES = [
  ['tool', tool('a', { unknown: null, annotations: { custom: 1 }, icons: [{ src: 'a:b' }] })],
  [
    'tool',
    input({ properties: { t: { $ref: '#/$defs/tree' } }, $defs: { tree }, definitions: {} }),
  ],
  ['tool', input({ properties: { 'x-mcp-header': { default: { 'x-mcp-header': '' } } } })],
  ['tool', input({ properties: { a: { properties: { b: mirrored('B') } } } })],
  ['tool', output({ properties: { t: { $ref: '#/$defs/tree' }, id: {} }, $defs: { tree } })],
  ['tool', output({ properties: { self: { $ref: '#' } }, $defs: { unused: { $ref: 'a:b' } } })],
  [
    'tool',
    output({ $id: 'https://a.example/s', not: { $ref: 's#/$defs/a~1b' }, $defs: { 'a/b': {} } }),
  ],
  ['tool', output({ not: { $ref: '#here' }, $defs: { a: { $anchor: 'here' } } })],
  ['tool', { name: 'a' }, /^inputSchema/],
  ['tool', input({ type: 'string' }), /^inputSchema.type/],
  ['tool', input({ required: 'a' }), /^inputSchema.required/],
  ['tool', input({ properties: { a: 1 } }), /^inputSchema.properties/],
  ['tool', input({ $schema: 7 }), /^inputSchema.\$schema/],
  ['tool', tool('a', { description: null }), /^description/],
  ['tool', tool('a', { annotations: { readOnlyHint: 'yes' } }), /^annotations.readOnlyHint/],
  ['tool', tool('a', { execution: { taskSupport: 'maybe' } }), /^execution/],
  ['tool', tool('a', { icons: [{ src: 'a:b', sizes: '48x48' }] }), /^icons.0.sizes/],
  ['tool', output({ required: [1] }), /^outputSchema.required/],
  ['tool', output({ properties: { a: { $ref: 'https://b.example/s' } } }), /\$ref/],
  ['tool', output({ properties: { a: { pattern: '(?i)a' } } }), /"pattern"/],
  ['tool', output({ properties: { a: { type: 'int' } } }), /"type"/],
  ['tool', output({ properties: { a: { nullable: true } } }), /"nullable"/],
  ['tool', output({ not: { $ref: '#/$defs/a' }, $defs: { a: { $ref: '#/$defs/a' } } }), /itself/],
  ['tool', input({ properties: { a: mirrored('') } }), /header name/],
  ['tool', input({ properties: { a: mirrored('A\r\nB') } }), /header name/],
  ['tool', input({ properties: { a: mirrored('A', 'object') } }), /not a string/],
  ['tool', input({ properties: { a: mirrored('A', 'number') } }), /not a string/],
  ['tool', input({ properties: { a: mirrored('A'), b: mirrored('a') } }), /twice/],
  ['tool', input({ properties: { a: { items: mirrored('A') } } }), /properties alone/],
  ['tool', input({ anyOf: [{ properties: { a: mirrored('A') } }] }), /properties alone/],
  ['tool', input({ $defs: { a: mirrored('A') } }), /properties alone/],
  ['prompt', { name: 'a', arguments: [{ name: 'b', required: true }] }],
  ['prompt', { name: 'a', arguments: [{}] }, /^arguments.0.name/],
  ['prompt', { name: 'a', title: 1 }, /^title/],
  ['resource', resource({ size: 1, annotations: { lastModified: '2026-01-02T03:04:05+01:00' } })],
  ['resource', { uri: 'memo:a' }, /^name/],
  ['resource', resource({ size: '1' }), /^size/],
  ['resource', resource({ annotations: { priority: 2 } }), /priority/],
  ['resource', resource({ annotations: { lastModified: '2026-01-02' } }), /lastModified/],
  ['resource_template', { name: 'a', uriTemplate: 'memo:{id}' }],
  ['resource_template', { name: 'a', uriTemplate: 'memo:{id}', mimeType: null }, /^mimeType/],
];
const LISTS = {
  tool: ['tools', 'listTools'],
  prompt: ['prompts', 'listPrompts'],
  resource: ['resources', 'listResources'],
  resource_template: ['resourceTemplates', 'listResourceTemplates'],
};

t.test('an entry is invalid just when an official client rejects it', async (t) => {
  t.capture(console, 'warn');
  const [legacy, modern] = [await startFixture(t), await startFixture(t, { revision: MODERN })];
  const info = { name: 'test', version: '1' };
  const clients = [new Client(info)];
  await clients[0].connect(new StreamableHTTPClientTransport(new URL(legacy.url)));
  for (const { url } of [legacy, modern]) {
    clients.push(new v2.Client(info, { versionNegotiation: { mode: 'auto' } }));
    await clients.at(-1).connect(new v2.StreamableHTTPClientTransport(new URL(url)));
  }
  t.teardown(() => Promise.all(clients.map((client) => client.close())));

  for (const [kind, entry, reason] of CASES) {
    const [key, list] = LISTS[kind];
    legacy[key] = modern[key] = [entry];
    const lists = await Promise.allSettled(clients.map((client) => client[list]()));
    const isAccepted = lists.every(({ value }) => value?.[key].length === 1);
    const label = JSON.stringify(entry);
    t.equal(isAccepted, reason === undefined, `clients: ${label}`);
    if (reason) t.match(reasonFor(kind, entry), reason, label);
    else t.equal(reasonFor(kind, entry), undefined, label);
  }
});

t.test('an outputSchema that describes no object is not invalid', async (t) => {
  for (const outputSchema of [null, 'text', [], {}, { type: 'array', pattern: '(' }]) {
    t.equal(reasonFor('tool', tool('a', { outputSchema })), undefined);
  }
});

t.test('an outputSchema is checked up to each limit on its cost, and no further', async (t) => {
  const classes = (count) => '\\p{Lu}'.repeat(count);
  const id = (length) => 'https://a.example/'.padEnd(length, 'a/');
  const ids = (length) => Array.from({ length }, (_, n) => ({ $id: `${n}` }));
  const patterns = (last) => ({
    properties: { a: { pattern: classes(500) } },
    patternProperties: { [classes(499) + last]: {} },
  });
  const limits = [
    [patterns('\\P{L}'), patterns('\\P{L}\\P{L}'), /too long: .*1000 Unicode classes/],
    [{ $id: id(2048) }, { $id: id(2049) }, /too long: .*2048 characters/],
    [{ $id: id(2040), not: { $id: 'x' } }, { $id: id(2040), not: { $id: 'éé' } }, /2048/],
    [{ $id: id(100), allOf: ids(2000) }, { $id: id(200), allOf: ids(2000) }, /500000 characters/],
  ];
  for (const [within, past, reason] of limits) {
    t.equal(reasonFor('tool', output(within)), undefined);
    t.match(reasonFor('tool', output(past)), reason);
  }
});
