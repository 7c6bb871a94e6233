import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import { LATEST_LEGACY_REVISION } from '../../domain/gateway/revisions.js';
import { MAX_MESSAGE_BYTES, type Message } from './message.js';

/** A reader that falls this far behind loses its connection. */
const MAX_UNREAD_BYTES = 2 * MAX_MESSAGE_BYTES;
const HEADERS = ['accept', 'content-type', 'mcp-session-id', 'mcp-protocol-version'];
const COLON = 0x3a;

const NOTICE = { jsonrpc: '2.0', method: 'stand-in' } as const;
const HANDSHAKE = {
  method: 'initialize',
  params: {
    protocolVersion: LATEST_LEGACY_REVISION,
    capabilities: {},
    clientInfo: { name: 'stand-in', version: '1' },
  },
};

function standInFor(message: Message | undefined, id: number) {
  if (message?.kind !== 'request') return NOTICE;
  return { ...NOTICE, id, ...(message.method === 'initialize' && HANDSHAKE) };
}

function webRequestOf({ method = 'GET', headers }: IncomingMessage) {
  const given = HEADERS.flatMap((name): [string, string][] => {
    const value = headers[name];
    return typeof value === 'string' ? [[name, value]] : [];
  });
  return new Request('http://bridge.invalid/mcp', { method, headers: given });
}

/** Copies the SDK's answer, with the next of `texts` in place of each event that is no comment. */
async function copy(answer: Response, response: ServerResponse, texts?: (string | undefined)[]) {
  const reader = (answer.body as ReadableStream<Uint8Array> | null)?.getReader();
  const leave = () => void reader?.cancel().catch(() => undefined);
  if (response.destroyed) return leave();
  response.once('close', leave).writeHead(answer.status, Object.fromEntries(answer.headers));
  if (texts?.length === 0) response.flushHeaders();
  for (let chunk; (chunk = (await reader?.read())?.value);) {
    if (response.writableLength > MAX_UNREAD_BYTES) return void response.destroy();
    if (!texts || chunk[0] === COLON) {
      response.write(chunk);
    } else {
      const text = texts.shift();
      if (text !== undefined) response.write(`event: message\ndata: ${text}\n\n`);
    }
  }
  response.end();
}

export type Exchange = Awaited<ReturnType<ReturnType<typeof createRawTransport>['accept']>>;

/**
 * The SDK's Streamable HTTP transport for one session, carrying messages as text.
 *
 * The transport parses what it reads and serialises what it writes, which rounds large integers,
 * respells numbers, reorders keys and drops `__proto__` from `params`. So it sees only stand-ins,
 * and each event that it writes is exchanged for the real text. It still checks the headers and the
 * session, owns the streams and keeps them alive.
 */
export function createRawTransport(sessionId: string) {
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => sessionId,
  });
  let lastId = 0;

  async function accept(request: IncomingMessage, response: ServerResponse, message?: Message) {
    const id = ++lastId;
    const parsedBody = standInFor(message, id);
    // The transport would close its streams at once, before the calls on them are told why.
    const answer =
      request.method === 'DELETE'
        ? new Response()
        : await transport.handleRequest(webRequestOf(request), { parsedBody });
    const isStream = answer.headers.get('content-type') === 'text/event-stream';
    const texts: (string | undefined)[] = [];

    // The transport rejects a message for a stream whose reader has left, which harms nobody.
    function put(text: string | undefined, ...standIn: Parameters<typeof transport.send>) {
      texts.push(text);
      transport.send(...standIn).catch(() => undefined);
    }

    return {
      isAccepted: answer.ok,
      /** Resolves when the answer has been sent, or its reader has left. */
      closed: response.destroyed ? Promise.resolve() : once(response, 'close').then(noop, noop),
      /** Begins the answer. What was sent before has waited for this. */
      begin: () =>
        void copy(answer, response, isStream ? texts : undefined).catch(() => response.destroy()),
      send: (text: string) => put(text, NOTICE, message && { relatedRequestId: id }),
      /** Ends a request's stream, after `text` if there is one. */
      finish: (text?: string) => put(text, { jsonrpc: '2.0', id, result: {} }),
    };
  }

  return { accept, close: () => void transport.close() };
}

const noop = () => undefined;
