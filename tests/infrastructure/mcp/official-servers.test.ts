import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { EmptyResultSchema, ListRootsResultSchema } from '@modelcontextprotocol/sdk/types.js';
import * as v2 from '@modelcontextprotocol/server';
import t from 'tap';
import { z } from 'zod';
import {
  headerParameters,
  parameterHeaders,
} from '../../../domain/capability/parameter-headers.js';
import { eventually } from '../../support/eventually.js';
import { serveOnLoopback } from '../../support/loopback.js';
import { upstreamFor } from '../../support/upstream.js';

const INFO = { name: 'official', version: '1' };
const said = (text) => ({ content: [{ type: 'text', text }] });
const textOf = ({ result }) => JSON.parse(result).content[0].text;

/** The same capabilities on either SDK. `contextOf` hides how their handlers' contexts differ. */
function equip(server, state, contextOf) {
  const inputSchema = z.object({ text: z.string().meta({ 'x-mcp-header': 'Text' }) });
  server.registerTool('echo', { inputSchema }, ({ text }) => said(text));
  server.registerTool('wait', {}, async (context) => {
    const { signal, _meta, notify } = contextOf(context);
    const aborted = once(signal, 'abort');
    const params = { progressToken: _meta.progressToken, progress: 1 };
    await notify({ method: 'notifications/progress', params });
    await aborted;
    state.wasCancelled = true;
    return said('too late');
  });
  server.registerPrompt('greet', {}, () => ({ messages: [] }));
  server.registerResource('memo', 'memo:a', {}, ({ href }) => ({
    contents: [{ uri: href, text: '' }],
  }));
  return server;
}

function v1Handler(state, options) {
  return async (request, response) => {
    let transport = state.sessions.get(request.headers['mcp-session-id']);
    if (!transport) {
      transport = new StreamableHTTPServerTransport({
        ...options,
        onsessioninitialized: (id) => state.sessions.set(id, transport),
        onsessionclosed: (id) => state.sessions.delete(id),
      });
      const contextOf = (context) => ({ ...context, notify: context.sendNotification });
      const server = equip(new McpServer(INFO), state, contextOf);
      server.registerTool('ask', {}, async ({ sendRequest }) => {
        await sendRequest({ method: 'ping' }, EmptyResultSchema);
        const asked = sendRequest({ method: 'roots/list' }, ListRootsResultSchema);
        return said(await asked.catch((error) => error.message));
      });
      await server.connect(transport);
    }
    await transport.handleRequest(request, response);
  };
}

const v2Handler = (state, options) =>
  toNodeHandler(
    v2.createMcpHandler(
      () => equip(new v2.McpServer(INFO), state, ({ mcpReq }) => mcpReq),
      options,
    ),
  );

async function start(t, makeHandler, options) {
  const state = { sessions: new Map(), wasCancelled: false };
  state.handle = makeHandler(state, options);
  const { origin, close } = await serveOnLoopback((...exchange) => state.handle(...exchange));
  t.teardown(close);
  return { state, ...upstreamFor(t, `${origin}/mcp`) };
}

const SESSIONS = { sessionIdGenerator: randomUUID };
const MODERN_ONLY = { legacy: 'reject' };
const SERVERS = [
  ['a v1 server with sessions', v1Handler, SESSIONS],
  ['a stateless v1 server', v1Handler, {}],
  ['a v1 server that answers in JSON', v1Handler, { ...SESSIONS, enableJsonResponse: true }],
  ['a v2 server of both eras', v2Handler, {}],
  ['a v2 server of the modern era alone', v2Handler, MODERN_ONLY],
];

for (const [name, makeHandler, options] of SERVERS) {
  t.test(`${name as string} is checked, read and called`, async (t) => {
    const { state, check, read, call, close } = await start(t, makeHandler, options);
    t.ok((await check()).ok);
    const { definitions } = (await read()).value;
    const named = (wanted) => definitions.find(({ name }) => name === wanted);
    t.ok(['echo', 'greet', 'memo:a'].every(named));
    t.notOk(definitions.some(({ invalid }) => invalid));
    const args = '{"text":" Grüße\\n"}';
    const { headers } = parameterHeaders(
      headerParameters(Buffer.from(named('echo').text).toString()),
      args,
    );
    t.equal(textOf(await call({ name: 'echo', arguments: args, headers })), ' Grüße\n');
    t.equal((await call({ method: 'prompts/get', name: 'greet' })).kind, 'result');
    t.match(await call({ method: 'prompts/get', name: 'absent' }), { kind: 'error', code: -32602 });
    t.equal((await call({ method: 'resources/read', name: 'memo:a' })).kind, 'result');
    await close();
    t.equal(state.sessions.size, 0);
  });
}

t.test('progress and cancellation work with both SDKs', async (t) => {
  for (const [makeHandler, options] of [
    [v1Handler, SESSIONS],
    [v2Handler, MODERN_ONLY],
  ]) {
    const { state, start: begin, close } = await start(t, makeHandler, options);
    const pending = begin({
      name: 'wait',
      progress: { token: '1', report: () => pending.cancel() },
    });
    t.equal((await pending.outcome).kind, 'cancelled');
    await eventually('the handler is told', () => state.wasCancelled);
    await close();
  }
});

t.test('a v1 server gets an answer to its ping and a refusal of roots', async (t) => {
  const { call } = await start(t, v1Handler, SESSIONS);
  t.match(textOf(await call({ name: 'ask' })), /cannot relay that request/);
});

t.test('calls go on when one SDK replaces the other', async (t) => {
  const { state, call } = await start(t, v1Handler, SESSIONS);
  const modern = v2Handler(state, MODERN_ONLY);
  for (const handle of [state.handle, modern, state.handle, modern, v1Handler(state, {})]) {
    state.handle = handle;
    t.equal((await call({ method: 'prompts/get', name: 'greet' })).kind, 'result');
  }
});
