import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { CODES } from '../../domain/gateway/error-codes.js';
import { sessionLimit, type Backend, type BridgeOptions } from './backend.js';
import {
  failure,
  MAX_MESSAGE_BYTES,
  readMessage,
  responseText,
  TOO_LARGE,
  type Outcome,
} from './message.js';
import { createSession, type RequestMessage, type Session } from './session.js';

const METHODS = ['GET', 'POST', 'DELETE'];

const digestOf = (text: string) => createHash('sha256').update(text).digest();

function refuse(response: ServerResponse, status: number, why: string | Outcome, id = 'null') {
  const outcome = typeof why === 'string' ? failure(why, CODES.serverError) : why;
  response.writeHead(status, { 'content-type': 'application/json' }).end(responseText(id, outcome));
}

/** Gives undefined for a body over the limit, which is read on so that its sender sees the answer. */
async function readBody(request: IncomingMessage) {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) chunks.push(chunk);
    else chunks.length = 0;
  }
  return size <= MAX_MESSAGE_BYTES ? Buffer.concat(chunks).toString() : undefined;
}

/** The bridge's HTTP routes, and the sessions behind `/mcp`. */
export function createEndpoint(key: string, backend: Backend, options: BridgeOptions) {
  const { perSession, maxSessions, idleMs, log } = options;
  const keyDigest = digestOf(key);
  /** The session that was used longest ago comes first. */
  const sessions = new Map<string, Session>();
  let isClosed = false;

  /** A session of a shared process holds no state, so an idle one can give way to a new one. */
  function makeRoom() {
    for (const session of sessions.values()) {
      if (sessions.size < maxSessions) break;
      if (session.isIdle()) session.end();
    }
    return sessions.size < maxSessions;
  }

  async function open(request: IncomingMessage, response: ServerResponse, hello: RequestMessage) {
    if (isClosed) return refuse(response, 503, 'The bridge is shutting down.', hello.id);
    if (!perSession && !makeRoom()) {
      return refuse(response, 503, sessionLimit(maxSessions), hello.id);
    }
    const session = createSession(hello, idleMs);
    sessions.set(session.id, session);
    session.ended.addEventListener('abort', () => sessions.delete(session.id));
    const refusal = await session.open(request, response, backend);
    if (refusal) refuse(response, 503, refusal, hello.id);
  }

  async function serveMcp(request: IncomingMessage, response: ServerResponse) {
    let message;
    if (request.method === 'POST') {
      const body = await readBody(request);
      if (body === undefined) return refuse(response, 413, `The message is ${TOO_LARGE}.`);
      message = readMessage(body);
      if (!message) {
        const why = failure('The body must be one JSON-RPC message.', CODES.parseError);
        return refuse(response, 400, why);
      }
      if (message.kind === 'request' && message.method === 'initialize') {
        return open(request, response, message);
      }
    }
    const id = message?.kind === 'request' ? message.id : undefined;
    const sessionId = request.headers['mcp-session-id'];
    // This is also the answer to `server/discover`, on which a client falls back to `initialize`.
    if (typeof sessionId !== 'string') {
      return refuse(response, 400, 'Begin with initialize, and send its Mcp-Session-Id.', id);
    }
    const session = sessions.get(sessionId);
    if (!session) return refuse(response, 404, 'The session has ended. Initialize again.', id);
    sessions.delete(sessionId);
    sessions.set(sessionId, session);
    return session.handle(request, response, message);
  }

  const listener: RequestListener = (request, response) => {
    const [path] = (request.url ?? '').split('?');
    if (path === '/healthz') return void response.end();
    if (path === '/readyz') return void response.writeHead(backend.isReady() ? 200 : 503).end();
    if (!timingSafeEqual(digestOf(String(request.headers['x-bridge-key'] ?? '')), keyDigest)) {
      return refuse(response, 401, "Send the bridge's key as X-Bridge-Key.");
    }
    if (path !== '/mcp') return refuse(response, 404, 'The bridge serves MCP at /mcp.');
    if (!METHODS.includes(request.method ?? '')) {
      return refuse(response.setHeader('allow', METHODS.join(', ')), 405, 'Method not allowed.');
    }
    serveMcp(request, response).catch((error: NodeJS.ErrnoException) => {
      if (!response.destroyed) log(`A request failed (${error.code ?? error.name}).`);
      response.destroy();
    });
  };

  function close() {
    isClosed = true;
    for (const session of sessions.values()) session.end();
  }

  return { listener, close };
}
