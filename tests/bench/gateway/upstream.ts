// A process with the least MCP server there can be: `/mcp` wants a handshake and `/modern` none.
// `/kept` hands out sessions, each with a stream, on which `/pinging` also pings once. All list
// `echo` among 200 tools of 1 KiB, or as many as the path ends in. `/counts` tells what came.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { LEGACY, MODERN, tool } from '../../support/fixture-server.js';

const capabilities = { tools: {} };
const serverInfo = { name: 'bench', version: '1' };
const counts = { handshakes: 0, signedCalls: 0, streams: 0 };
const KEEPING = /^\/(kept|pinging)/;

function toolsAt(url) {
  const length = Number(/\d+$/.exec(url)?.[0] ?? 200);
  const inputSchema = { type: 'object', properties: { text: { type: 'string' } } };
  return Array.from({ length }, (_, index) =>
    tool(index === 0 ? 'echo' : `filler_${index}`, {
      description: `Tool ${index} of ${url}.`.padEnd(920, ' It repeats the text.'),
      inputSchema,
    }),
  );
}

function resultFor({ method, params }, { url, headers }) {
  const isModern = url.startsWith('/modern');
  const resultType = isModern ? 'complete' : undefined;
  if (method === 'tools/call') {
    if (headers.authorization) counts.signedCalls++;
    return { resultType, content: [{ type: 'text', text: params.arguments.text }] };
  }
  if (method === 'tools/list') return { resultType, tools: toolsAt(url) };
  if (isModern) {
    return (
      method === 'server/discover' && { resultType, supportedVersions: [MODERN], capabilities }
    );
  }
  if (method !== 'initialize') return method === 'ping' && {};
  if (headers.authorization) counts.handshakes++;
  return { protocolVersion: params.protocolVersion ?? LEGACY, capabilities, serverInfo };
}

function send(response, value) {
  const body = JSON.stringify(value);
  const headers = { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) };
  response.writeHead(200, headers).end(body);
}

function openStream({ url }, response) {
  counts.streams++;
  response.on('close', () => counts.streams--);
  response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  if (url.startsWith('/pinging'))
    response.write('data: {"jsonrpc":"2.0","id":1,"method":"ping"}\n\n');
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.url === '/counts') return send(response, counts);
  if (request.method === 'GET' && KEEPING.test(request.url)) return openStream(request, response);
  if (request.method !== 'POST') return response.writeHead(405).end();
  let body = '';
  request.on('data', (chunk) => (body += chunk));
  request.on('end', () => {
    const message = JSON.parse(body);
    const { id } = message;
    if (message.method === 'initialize' && KEEPING.test(request.url))
      response.setHeader('mcp-session-id', randomUUID());
    if (id === undefined || !message.method)
      return response.writeHead(202, { 'content-length': 0 }).end();
    const result = resultFor(message, request);
    const error = { code: -32601, message: 'No such method' };
    send(response, result ? { jsonrpc: '2.0', id, result } : { jsonrpc: '2.0', id, error });
  });
}).listen(Number(process.env.PORT), '127.0.0.1');
