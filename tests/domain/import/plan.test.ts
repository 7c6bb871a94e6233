import fc from 'fast-check';
import t from 'tap';
import { IMPORT_LIMITS } from '../../../domain/import/entry.js';
import { planImport, withVerdicts } from '../../../domain/import/plan.js';
import { importVerdicts } from '../../../domain/import/verdict.js';
import { Refusal } from '../../../domain/refusal.js';
import { registrationInput } from '../../../application/servers/settings-input.js';

const SECRET = 's3cret-value';
const url = 'https://docs.example.com/mcp';

const plan = (file, { env = {}, inputs = {}, ...rest } = {}) =>
  planImport(typeof file === 'string' ? file : JSON.stringify(file), {
    env: new Map(Object.entries(env)),
    inputs: new Map(Object.entries(inputs)),
    ...rest,
  });
const results = (...given) => plan(...given).steps.map((step) => step.reason ?? step.slug);
const only = (server, options?) => plan({ mcpServers: { docs: server } }, options);
const authOf = ({ registrations }) => [...registrations.values()][0]?.auth;
const header = (name, value) => ({ mode: 'header', name, value });

t.test('finds servers wherever each client keeps them', async (t) => {
  const servers = { docs: { type: 'http', url } };
  for (const file of [
    { mcpServers: servers },
    { mcpServers: { docs: { url } } },
    { mcpServers: { docs: { type: 'streamable-http', url } } },
    { mcpServers: { docs: { type: ' streamableHttp ', url, headers: null } } },
    { numStartups: 3, projects: { '/src/app': { mcpServers: servers }, '/src/other': {} } },
    { servers, inputs: [] },
    { $schema: 'any', ...servers },
    { mcpServers: { docs: { serverUrl: url, disabledTools: [] } } },
    { mcpServers: { docs: { httpUrl: url, url: `${url}/sse`, oauth: { enabled: false } } } },
    { 'editor.tabSize': 2, mcp: { servers } },
    { 'mcp.servers': servers },
    { folders: [], settings: { mcp: { servers } } },
    { name: 'team/box', customizations: { vscode: { mcp: { servers } } } },
  ]) {
    t.same(results(file), ['docs'], JSON.stringify(file));
  }
});

t.test('comments, trailing commas and line endings make no difference', async (t) => {
  const text = `// Ours\n{\n "servers": { /* remote */ "docs": { "url": "${url}", }, },\n}\n`;
  for (const ending of ['\n', '\r\n', '\r']) {
    t.same(plan(text.replaceAll('\n', ending)), plan({ servers: { docs: { url } } }));
  }
});

t.test('each entry that is skipped says why, and quotes no secret', async (t) => {
  const headers = (given) => ({ url, headers: given });
  for (const [reason, server] of [
    ['stdio', { command: 'npx', args: ['-y', 'files', url], env: { KEY: SECRET } }],
    ['sse', { type: 'sse', url }],
    ['sse', { url: 'https://docs.example.com/sse' }],
    ['sse', { command: 'npx', args: ['mcp-remote', url, '--transport', 'sse-only'] }],
    ['unknown_transport', { type: 'ws', url }],
    ['malformed', SECRET],
    ['malformed', { url: 5 }],
    ['malformed', {}],
    ['disabled', { url, disabled: true }],
    ['oauth', { url, auth: { CLIENT_ID: 'id', CLIENT_SECRET: SECRET } }],
    ['header_helper', { url, headersHelper: 'print-headers' }],
    ['unresolved_variable', headers({ Authorization: 'Bearer ${MISSING}' })],
    ['unresolved_variable', headers({ Authorization: 'Bearer ${input:token}' })],
    ['unresolved_variable', headers({ Authorization: 'Bearer ${A:-${KEY}}' })],
    ['unresolved_variable', headers({ Authorization: 'Bearer <token>' })],
    ['unresolved_variable', headers({ 'X-Key': 'YOUR_API_KEY' })],
    ['unresolved_variable', { url: 'https://${config:host}/mcp' }],
    ['secret_in_url', { url: 'https://docs.example.com/${KEY}/mcp' }],
    [
      'too_many_values',
      headers(Object.fromEntries(Array.from({ length: 21 }, (_, n) => [`X-${n}`, SECRET]))),
    ],
    ['invalid_header', headers({ 'X-Key': SECRET, 'x-key': SECRET })],
    ['invalid_header', headers({ [`X-Key: ${SECRET}`]: 'x' })],
    ['invalid_header', headers({ 'X-Key': `${SECRET}\nHost: other` })],
    ['invalid_header', headers({ 'MCP-Gateway-Identity': SECRET })],
    ['invalid_url', { url: `${url}?key=${SECRET}&key=other` }],
    ['invalid_url', { url: `${url}?key=${SECRET}#part` }],
    ['invalid_url', { url: `${url}?key=${SECRET}+` }],
    ['secret_in_url', { url: `${url}?sk-${SECRET}` }],
    ['sse', { url: `https://docs.example.com/sse?key=${SECRET}` }],
    ['disabled', { url, enabled: false }],
    ['oauth', { httpUrl: url, authProviderType: 'google_credentials' }],
    ['oauth', { url, scopes: ['read'] }],
    ['unresolved_variable', { url: `${url}?key=YOUR_API_KEY` }],
    ['unresolved_variable', { url, bearer_token_env_var: SECRET }],
    ['unresolved_variable', headers({ Authorization: 'Bearer $MISSING' })],
    ['unresolved_variable', headers({ Authorization: 'Bearer ${file:key.txt}' })],
    ['invalid_url', { url: `https://me:${SECRET}@docs.example.com/mcp` }],
  ]) {
    const { steps, registrations } = only(server, { env: { KEY: SECRET } });
    t.match(steps, [{ entry: 'docs', action: 'skip', reason }], JSON.stringify(server));
    t.notMatch(JSON.stringify(steps), SECRET);
    t.equal(registrations.size, 0);
  }
});

t.test('variables are filled as clients fill them, and the plan names them', async (t) => {
  const given = {
    env: { KEY: SECRET, EMPTY: '', ODD: '$&${KEY}' },
    inputs: { token: SECRET, 'file:~/key': SECRET },
  };
  for (const [written, value] of [
    ['Bearer ${KEY}', `Bearer ${SECRET}`],
    ['${env:KEY}', SECRET],
    ['${KEY:-other}', SECRET],
    ['${EMPTY:-other}', 'other'],
    ['${input:token}', SECRET],
    ['Bearer $KEY', `Bearer ${SECRET}`],
    ['pa$KEY$word', 'pa$KEY$word'],
    ['${user_config.token}', SECRET],
    ['${file:~/key}', SECRET],
    ['${ODD}', '$&${KEY}'],
  ]) {
    const made = only({ url, headers: { 'X-Key': written, Accept: '*/*' } }, given);
    t.same(authOf(made), header('X-Key', value), written);
    t.notMatch(JSON.stringify(made.steps), SECRET);
  }
  t.match(only({ url, headers: { 'X-Key': '${KEY}' } }, given).steps[0].notes, [/X-Key.*KEY/]);
  const inputs = [{ id: 'host', default: 'docs.example.com' }];
  t.match(plan({ inputs, servers: { docs: { url: 'https://${input:host}/mcp' } } }).steps, [
    { url },
  ]);
});

t.test('a server behind mcp-remote is registered by its own URL', async (t) => {
  const args = ['/c', 'npx', '-y', 'mcp-remote@latest', url, '--header', 'Authorization:${AUTH}'];
  const made = only({ command: 'cmd', args, env: { AUTH: `Bearer ${SECRET}` } });
  t.match(made.steps, [{ action: 'register', url }]);
  t.same(authOf(made), header('Authorization', `Bearer ${SECRET}`));
});

t.test("a server.json's remotes are filled from inputs, never from the environment", async (t) => {
  const remote = {
    type: 'streamable-http',
    url: 'https://{region}.example.com/mcp',
    variables: { region: { default: 'eu' } },
    headers: [
      { name: 'Authorization', value: 'Bearer {KEY}', isRequired: true, variables: { KEY: {} } },
      { name: 'X-Trace', description: 'Optional.' },
    ],
  };
  const remotes = [{ type: 'sse', url }, remote];
  const server = { name: 'com.example/mcp', title: 'Example', description: 'Docs.', remotes };
  t.same(results(server, { env: { KEY: SECRET } }), ['sse', 'unresolved_variable']);
  for (const file of [server, { server }, { servers: [{ server }] }]) {
    t.same(plan(file, { inputs: { KEY: SECRET } }).registrations.get('example'), {
      slug: 'example',
      name: 'Example',
      description: 'Docs.',
      url: 'https://eu.example.com/mcp',
      auth: header('Authorization', `Bearer ${SECRET}`),
    });
  }
  t.same(results({ name: 'com.example/files', packages: [{}] }), ['stdio']);
});

t.test('a URL is registered once, and a slug is given once', async (t) => {
  const projects = {
    '/a': { mcpServers: { again: { url: 'https://DOCS.example.com:443/mcp' } } },
    '/b': { mcpServers: { Docs: { url: `${url}/2` }, 文書: { url: `${url}/3` } } },
  };
  const file = { mcpServers: { docs: { url } }, projects };
  t.same(results(file), ['docs', 'duplicate', 'slug_taken', 'docs-example-com']);
  t.same(results(file, { only: ['Docs'], slugPrefix: 'b-' }), ['b-docs']);
  const repeated = plan(`{"servers": {"a": {"url": "${url}/1"}, "a": {"url": "${url}/2"}}}`);
  t.match(repeated.steps, [{ reason: 'duplicate' }, { url: `${url}/2` }]);
});

t.test('what the installation has already is kept or skipped', async (t) => {
  const at = (name) => `https://${name}.example.com/mcp`;
  const names = ['fresh', 'same', 'renamed', 'moved', 'theirs'];
  const servers = Object.fromEntries(names.map((name) => [name, { url: at(name) }]));
  const made = plan({ servers: { ...servers, inner: { url: 'https://10.0.0.1/mcp' } } });
  const registered = [
    { slug: 'same', url: at('same'), team: 'ours' },
    { slug: 'older', url: at('renamed'), team: 'ours' },
    { slug: 'moved', url: at('other'), team: 'ours' },
    { slug: 'theirs', url: at('theirs'), team: 'other' },
  ];
  const policy = { networks: [], allowLoopback: false };
  const wanted = [...made.addresses.values()];
  const { steps, registrations } = withVerdicts(
    made,
    importVerdicts(wanted, 'ours', registered, policy),
  );
  t.same(
    steps.map((step) => `${step.action} ${step.reason ?? step.slug}`),
    [
      'register fresh',
      'keep same',
      'keep older',
      'skip slug_taken',
      'skip slug_taken',
      'skip address_not_allowed',
    ],
  );
  t.same([...registrations.keys()], ['fresh']);
});

const against = (made, ...registered) => {
  const own = registered.map((server) => ({ ...server, team: 'ours' }));
  const policy = { networks: [], allowLoopback: false };
  return withVerdicts(made, importVerdicts([...made.addresses.values()], 'ours', own, policy));
};

t.test('a server that is there needs no variable, and keeps its own key', async (t) => {
  const keyed = { url, headers: { 'X-Key': '${KEY}' } };
  for (const [made, credentialsLeftOut] of [
    [only(keyed), true],
    [only(keyed, { env: { KEY: SECRET } }), true],
    [only({ url }), false],
  ]) {
    const { steps, registrations } = against(made, { slug: 'older', url });
    t.match(steps, [{ action: 'keep', slug: 'older', credentialsLeftOut }]);
    t.equal(registrations.size, 0);
  }
  t.match(against(only(keyed)).steps, [{ reason: 'unresolved_variable' }]);
});

t.test('URLs that differ only by a trailing slash are named as twins', async (t) => {
  const slashed = only({ url: `${url}/` });
  t.match(against(slashed, { slug: 'older', url }).steps, [{ action: 'register', twin: 'older' }]);
  t.match(against(slashed, { slug: 'docs', url }).steps, [{ message: /same server as "docs"/ }]);
  const servers = { a: { url }, b: { url: `${url}/` }, c: { url: `${url}/c` } };
  const twins = against(plan({ servers })).steps.map(({ twin }) => twin);
  t.same(twins, [undefined, 'a', undefined]);
});

t.test("Codex's TOML gives its headers, its timeout and what is turned off", async (t) => {
  const file = `# Ours
model = "any"
seed = 9223372036854775807

[mcp_servers."Our docs"]
url = '${url}'
bearer_token_env_var = "KEY"
tool_timeout_sec = 300.0
enabled_tools = ["search"]
http_headers = { X-Region = "us-east-1", authorization = "replaced" }

[mcp_servers."Our docs".env_http_headers]
X-Org = "ORG"
X-Trace = "UNSET"

[mcp_servers.old]
url = "${url}/old"
enabled = false
`;
  const { steps, registrations } = plan(file, { env: { KEY: SECRET, ORG: 'acme' } });
  t.strictSame(registrations.get('our-docs'), {
    slug: 'our-docs',
    name: 'Our docs',
    description: '',
    url,
    headers: { 'X-Region': 'us-east-1' },
    timeoutSeconds: 120,
    maxCallSeconds: 300,
    auth: {
      ...header('Authorization', `Bearer ${SECRET}`),
      more: [{ name: 'X-Org', value: 'acme' }],
    },
  });
  t.match(steps, [{ notes: [/enabled_tools/, /X-Trace is left out/] }, { reason: 'disabled' }]);
});

t.test("Gemini's timeout, variables and lists are followed", async (t) => {
  const docs = { httpUrl: url, timeout: 5000, headers: { 'X-Key': '$key' } };
  const file = { mcp: { excluded: ['old'] }, mcpServers: { docs, old: { url: `${url}/old` } } };
  const { steps, registrations } = plan(file, { env: { key: SECRET } });
  t.match(registrations.get('docs'), { timeoutSeconds: 5, auth: header('X-Key', SECRET) });
  t.equal(steps[1].reason, 'disabled');
  t.match(only({ url, timeout: '5000' }).steps[0].notes, [/may last 5 s/]);
  t.match(only({ url, timeout: 60 }).steps[0].notes, [/under a second/]);
  t.same(results({ ...file, mcp: { allowed: ['old'] } }), ['disabled', 'old']);
});

t.test('only what is clearly a setting is plain', async (t) => {
  for (const [name, value, isPlain] of [
    ['X-Toolsets', 'issues,pull_requests', true],
    ['read_only', 'true', true],
    ['api-version', '2025-01-01', true],
    ['X-Custom', 'opensesame', false],
    ['X-Toolsets', '${SETS}', false],
    ['X-Toolsets', '${UNSET:-issues}', false],
    ['project_key', 'docs', false],
    ['tenant', 'a81f03c9d2e47b65', false],
    ['project', 'sk-abc', false],
  ]) {
    const server = { url: `${url}?${name}=${value}`, headers: { 'X-Key': SECRET, [name]: value } };
    const made = only(server, { env: { SETS: 'issues' } });
    const { query, headers, auth } = registrationInput.parse(made.registrations.get('docs'));
    const plain = isPlain ? { [name]: value } : undefined;
    t.strictSame(
      [query, headers, auth.more?.length],
      [plain, plain, isPlain ? undefined : 2],
      value,
    );
    t.equal(JSON.stringify([made.steps, [...made.addresses]]).includes(`"${name}":`), isPlain);
  }
  for (const other of [{ Accept: '*/*' }, { 'X-Key': '${UNSET:-}' }]) {
    const made = only({ url, headers: { 'X-Toolsets': 'issues', ...other } });
    t.same(authOf(made), header('X-Toolsets', 'issues'), 'a lone header is a secret');
  }
});

t.test('a query that comes from a variable is secret, and is decoded once', async (t) => {
  const env = { KEY: 'a&b%2B', ADDRESS: `${url}?read_only=true` };
  const inQuery = (name, value) => ({ ...header(name, value), in: 'query' });
  t.same(authOf(only({ url: url + '?key=${KEY}' }, { env })), inQuery('key', 'a&b+'));
  t.same(authOf(only({ url: '${ADDRESS}' }, { env })), inQuery('read_only', 'true'));
});

t.test('plain values tell servers apart, and a second import keeps them all', async (t) => {
  const file = {
    all: { url },
    logs: { url: `${url}?toolsets=logs&read_only=true&key=\${KEY}` },
    again: { url: `${url}?read_only=true&toolsets=logs` },
    issues: { url, headers: { 'X-Key': '${KEY}', 'X-Toolsets': 'issues' } },
    dev: { url: `${url}/db?ref=a81f03c9d2e47b65` },
    live: { url: `${url}/db?ref=b81f03c9d2e47b65` },
  };
  const outline = ({ steps }) => steps.map((step) => step.reason ?? step.twin ?? step.action);
  const first = against(plan(file, { env: { KEY: SECRET } }));
  t.same(outline(first), ['register', 'register', 'duplicate', 'all', 'register', 'dev']);
  const registered = [...first.registrations.values()];
  t.same(outline(against(plan(file), ...registered)), Array(6).fill('keep'));
  const cutShort = against(plan(file), ...registered.slice(0, -1));
  t.same([...cutShort.registrations.keys()], ['live']);
});

t.test('a file that cannot be read is refused, with the cause', async (t) => {
  const many = Array.from({ length: IMPORT_LIMITS.entries + 1 }, (_, n) => [n, { url }]);
  for (const [file, cause] of [
    [' \n', /empty/],
    ['// nothing yet', /empty/],
    [`{\r\n  "servers": {"a": "${SECRET}" "b": 1}}`, /comma expected at line 2, column 35\.$/],
    ['{“servers”: {}}', /straight double quotes at line 1, column 2/],
    ['```json\n{}\n```', /code fence at line 1/],
    ['{\n\u00a0"servers": {}}', /plain space at line 2, column 1/],
    ['{"name": "@scope/package"}', /no "mcpServers"/],
    ['{"name": "a", "bugs": {"url": "https://example.com"}}', /no "mcpServers"/],
    [
      `# Ours\r\n[mcp_servers.a]\r\nurl = ${SECRET}`,
      /^The file is not TOML: invalid value at line 3, column 7\.$/,
    ],
    ['[mcp_servers.a]\nurl = “a”', /straight double quotes at line 2, column 7/],
    ['model = "any"', /no "mcpServers"/],
    [`a = ${'['.repeat(100_000)}`, /nested more than 64 deep at line 1/],
    [`[a${'.a'.repeat(100_000)}]`, /nested more than 64 deep at line 1/],
    [`[a${'.a'.repeat(40)}]\nb${'.b'.repeat(40)} = 1`, /nested more than 64/],
    [many.map((_, n) => `[mcp_servers.s${n}]`).join('\n'), /more than 500 entries/],
    ['a = 1'.padEnd(IMPORT_LIMITS.bytes + 1), /over 16 MiB/],
    ['['.repeat(100_000), /nested more than 64/],
    [`[${'}'.repeat(100_000)},${'['.repeat(100_000)}`, /not JSON/],
    [' '.repeat(IMPORT_LIMITS.bytes + 1), /over 16 MiB/],
    [{ servers: Object.fromEntries(many) }, /more than 500 entries/],
  ]) {
    t.throws(() => plan(file), { name: 'Refusal', message: cause });
  }
});

t.test('any file gives a refusal, or a plan whose registrations the API accepts', async (t) => {
  const text = fc.string({ unit: 'binary', maxLength: 120, size: 'max' });
  const server = fc.oneof(
    fc.jsonValue(),
    fc.record({
      url: fc.webUrl(),
      headers: fc.dictionary(fc.string(), fc.string(), { maxKeys: 3 }),
    }),
    fc.record({ url: fc.webUrl() }),
    fc.record({ httpUrl: fc.webUrl({ withQueryParameters: true }), timeout: fc.double() }),
  );
  const file = fc.oneof(
    fc.jsonValue(),
    fc.record({ mcpServers: fc.dictionary(fc.oneof(text, fc.constant('__proto__')), server) }),
  );
  let accepted = 0;
  const holds = (value) => {
    try {
      for (const body of plan(value).registrations.values()) {
        registrationInput.parse(body);
        accepted += 1;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
    }
  };
  fc.assert(fc.property(file, holds), { seed: 7, numRuns: 200 });
  t.ok(accepted > 50);
});
