import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { serveOnLoopback } from './loopback.js';

export const MODERN = '2026-07-28';
export const LEGACY = '2025-11-25';

export function tool(name, rest = {}) {
  return { name, description: `The ${name} tool.`, inputSchema: { type: 'object' }, ...rest };
}

/**
 * An MCP server on loopback that stops when `t` ends (`t` may be undefined). Every option is also
 * a property that a test can change while it runs:
 *
 * - `tools`, `prompts`, `resources`, `resourceTemplates`, `pageSize`, `capabilities`, `instructions`
 * - `revision`: the only one that it speaks; `MODERN` has no handshake
 * - `version`: that of its `serverInfo`, which a `MODERN` one leaves out without it
 * - `sse`: answer in event streams; `sessions`: hand out and demand session ids (`openSessions`)
 * - `intercept(request, response)`: takes a request over by returning something truthy
 *
 * A request has `id`, `method`, `params`, `raw`, `headers`, `httpMethod`, `path` and `aborted`, and
 * can be answered with `reply(result)`, `fail(code, message, data)` and `send(message)`, which adds
 * an event to the stream. Results and messages may be given as JSON text.
 */
export async function startFixture(t, options = {}) {
  const fixture = {
    tools: [],
    prompts: [],
    resources: [],
    resourceTemplates: [],
    pageSize: 100,
    capabilities: { tools: {}, prompts: {}, resources: {} },
    revision: LEGACY,
    sse: false,
    sessions: false,
    ...options,
    requests: [],
    openSessions: new Set(),
    received: (method) => fixture.requests.filter((request) => request.method === method),
  };
  const { origin, close } = await serveOnLoopback(async (incoming, response) => {
    const raw = await text(incoming).catch(() => '');
    const request = describe(fixture, incoming, raw, response);
    fixture.requests.push(request);
    if (!(await fixture.intercept?.(request, response))) serve(fixture, request, response);
  });
  t?.teardown(close);
  return Object.assign(fixture, { origin, url: `${origin}/mcp`, close });
}

const asText = (value) => (typeof value === 'string' ? value : JSON.stringify(value));

function describe(fixture, incoming, raw, response) {
  const { headers, method: httpMethod, url: path } = incoming;
  const message = raw.startsWith('{') ? JSON.parse(raw) : {};
  const request = { ...message, raw, headers, httpMethod, path, aborted: false };
  response.on('close', () => (request.aborted = !response.writableEnded));

  function send(event) {
    if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
    return response.write(`event: message\ndata: ${asText(event)}\n\n`) || true;
  }
  function answer(member, value, status = 200) {
    const id = JSON.stringify(message.id ?? null);
    const body = `{"jsonrpc":"2.0","id":${id},"${member}":${asText(value)}}`;
    if (response.headersSent || (fixture.sse && status === 200))
      return send(body) && response.end();
    return response.writeHead(status, { 'content-type': 'application/json' }).end(body);
  }
  // Not enumerable, so that recorded requests compare and print as plain data.
  return Object.defineProperties(request, {
    send: { value: send },
    reply: { value: (result) => answer('result', result) },
    fail: {
      value: (code, why, data, status) => answer('error', { code, message: why, data }, status),
    },
  });
}

function serve(fixture, request, response) {
  if (request.path !== '/mcp') return response.writeHead(404).end();
  if (request.httpMethod === 'DELETE' && fixture.sessions) {
    const ended = fixture.openSessions.delete(request.headers['mcp-session-id']);
    return response.writeHead(ended ? 204 : 404).end();
  }
  if (request.httpMethod !== 'POST') return response.writeHead(405).end();
  return (fixture.revision >= MODERN ? serveModern : serveLegacy)(fixture, request, response);
}

function serveLegacy(fixture, request, response) {
  const { revision, capabilities, instructions, sessions, openSessions } = fixture;
  if (request.method === 'initialize') {
    if (sessions) {
      const id = randomUUID();
      openSessions.add(id);
      response.setHeader('mcp-session-id', id);
    }
    const serverInfo = { name: 'fixture', version: fixture.version ?? '1.0.0' };
    return request.reply({ protocolVersion: revision, capabilities, serverInfo, instructions });
  }
  if ((request.headers['mcp-protocol-version'] ?? revision) !== revision) {
    return request.fail(-32000, 'This protocol version is not supported', undefined, 400);
  }
  if (sessions && !openSessions.has(request.headers['mcp-session-id'])) {
    return request.fail(-32001, 'No such session', undefined, 404);
  }
  if (request.id === undefined || !request.method) return response.writeHead(202).end();
  const result = request.method === 'ping' ? {} : resultFor(fixture, request);
  return result ? request.reply(result) : request.fail(-32601, 'No such method');
}

function serveModern(fixture, request) {
  const { revision, capabilities, instructions } = fixture;
  const { headers, method, params } = request;
  const requested = params?._meta?.['io.modelcontextprotocol/protocolVersion'];
  if (requested !== revision) {
    return request.fail(-32022, 'Unsupported version', { supported: [revision], requested }, 400);
  }
  const name = headers['mcp-name']?.replace(/^=\?base64\?(.*)\?=$/, (_, encoded) =>
    Buffer.from(encoded, 'base64').toString(),
  );
  const agrees =
    headers['mcp-protocol-version'] === revision &&
    headers['mcp-method'] === method &&
    name === (params.name ?? params.uri);
  if (!agrees) return request.fail(-32020, 'Headers and body differ', undefined, 400);
  const result =
    method === 'server/discover'
      ? { supportedVersions: [revision], capabilities, instructions }
      : resultFor(fixture, request);
  if (!result) return request.fail(-32601, 'No such method', undefined, 404);
  const { version } = fixture;
  const _meta = version && { 'io.modelcontextprotocol/serverInfo': { name: 'fixture', version } };
  const isCacheable = method !== 'tools/call' && method !== 'prompts/get';
  const caching = isCacheable && { ttlMs: 0, cacheScope: 'private' };
  return request.reply({ resultType: 'complete', ...caching, _meta, ...result });
}

function resultFor(fixture, { method, params }) {
  const page = (key) => {
    const from = Number(params?.cursor ?? 0);
    const to = from + fixture.pageSize;
    const nextCursor = to < fixture[key].length ? `${to}` : undefined;
    return { [key]: fixture[key].slice(from, to), nextCursor };
  };
  const said = { type: 'text', text: `called ${params?.name}` };
  switch (method) {
    case 'tools/list':
      return page('tools');
    case 'prompts/list':
      return page('prompts');
    case 'resources/list':
      return page('resources');
    case 'resources/templates/list':
      return page('resourceTemplates');
    case 'tools/call':
      return { content: [said] };
    case 'prompts/get':
      return { messages: [{ role: 'user', content: said }] };
    case 'resources/read':
      return { contents: [{ uri: params.uri, text: `contents of ${params.uri}` }] };
    default:
      return undefined;
  }
}
