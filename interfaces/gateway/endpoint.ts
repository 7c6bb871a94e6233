import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';
import type { Broadcast } from '../../application/ports/broadcast.js';
import type { Log } from '../../application/ports/log.js';
import type { LiveSnapshot } from '../../application/ports/snapshot.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import type { RateLimits } from '../../domain/gateway/rate-limit.js';
import { MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { createAdmit, type Admitted, type CallerCredentials } from './admission.js';
import { respondWithError } from './answer.js';
import { readBody } from './body.js';
import { serveCall, type CallNeeds } from './call.js';
import { isRpcError, rpcError, unavailable, type RpcError } from './errors.js';
import { createInFlight } from './in-flight.js';
import { eraOf, parseMessage, type Message } from './message.js';
import { answerLocally } from './methods.js';
import { createGatewayMetrics } from './metrics.js';
import { createStreams } from './streams.js';
import { createTally } from './tally.js';
import { createThrottle } from './throttle.js';

/** Also how long a stream can outlive a credential that expires. */
const KEEP_ALIVE_MS = 15_000;

const PATH = /^\/mcp\/([^/?]+)\/?(?:\?|$)/;
const NO_ID = 'null';
const INTERNAL = rpcError(500, CODES.internalError, 'The gateway failed. Its log has the cause.');
const SHUTTING_DOWN = unavailable('shutting_down', 'This replica is shutting down.');
const NOT_ALLOWED: RpcError = {
  ...rpcError(405, CODES.invalidRequest, 'This is an MCP endpoint: POST JSON-RPC messages to it.'),
  headers: { allow: 'GET, POST' },
};

/** All that a gateway needs. None of it reads the event store. */
interface EndpointNeeds extends Pick<
  CallNeeds,
  'upstream' | 'connections' | 'tokens' | 'recorder' | 'now'
> {
  readonly snapshot: LiveSnapshot;
  readonly credentials: CallerCredentials;
  readonly cancellations: Broadcast;
  readonly registry: Registry;
  readonly log: Log;
  readonly appUrl: string;
  readonly version: string;
  readonly rateLimits: RateLimits;
  readonly callsPerServer: number;
  /** The requests that have come by then are handled together, stage by stage. */
  readonly endOfTurn: () => Promise<void>;
}

interface Endpoint {
  /** Answers a request if it is to `/mcp/{slug}`, and says whether it is. Its body must be unread. */
  readonly take: (request: IncomingMessage, response: ServerResponse) => boolean;
  /** Ends the streams, gives calls `graceMs` to finish, and resolves once all are recorded. */
  close(graceMs: number): Promise<void>;
}

export function createEndpoint(needs: EndpointNeeds): Endpoint {
  const { snapshot, recorder, log, now, endOfTurn } = needs;
  const admit = createAdmit(snapshot, needs.credentials, needs.appUrl, now);
  const inFlight = createInFlight(needs.callsPerServer, needs.cancellations);
  const streams = createStreams(admit);
  const metrics = createGatewayMetrics(needs.registry, {
    callsInFlight: () => inFlight.all().length,
    openStreams: streams.count,
    waitingRecords: () => recorder.waiting(),
  });
  const calls = {
    ...needs,
    inFlight,
    metrics,
    throttle: createThrottle(needs.rateLimits, 'calls'),
  };
  // An allowance of their own, so that connecting and listing use up no calls.
  const throttleOthers = createThrottle(needs.rateLimits, 'requests other than calls');
  const overLimit = (caller: Admitted) => throttleOthers(caller, now())?.error;
  const serving = createTally();
  let isClosing = false;

  function reject(response: ServerResponse, error: RpcError | undefined, id = NO_ID) {
    if (error === undefined) return;
    if (error.status !== 200) metrics.rejected(error.status);
    respondWithError(response, id, error);
  }

  function fail(response: ServerResponse, err: unknown) {
    log.error({ err }, 'A gateway request failed');
    if (response.headersSent) response.destroy();
    else reject(response, INTERNAL);
  }

  function post(
    request: IncomingMessage,
    response: ServerResponse,
    earlier: Admitted,
    message: Message | RpcError,
    requestBytes: number,
  ) {
    // A body can take long to arrive, and a withdrawal made meanwhile must hold.
    const isCurrent = snapshot.isFresh() && snapshot.current() === earlier.snapshot;
    const caller = isCurrent ? earlier : admit(request, earlier.gateway.slug);
    if (isRpcError(caller)) return reject(response, caller);
    if (isRpcError(message)) return reject(response, overLimit(caller) ?? message);
    const { id, method, params, meta } = message;

    if (id === undefined || method === undefined) {
      const limited = overLimit(caller);
      if (limited) return reject(response, limited);
      const cancelled = method === 'notifications/cancelled' ? params.get('requestId') : undefined;
      if (cancelled !== undefined) inFlight.cancel({ request, caller }, cancelled);
      response.writeHead(202, { 'content-length': 0 }).end();
      return;
    }
    if (isClosing) return reject(response, SHUTTING_DOWN, id);
    const era = eraOf(message, request.headers);
    if (typeof era !== 'string') return reject(response, overLimit(caller) ?? era, id);

    const exchange = { request, response, caller, era, id, params, meta, requestBytes };
    if (method === 'tools/call' || method === 'prompts/get' || method === 'resources/read') {
      serving.begin();
      serveCall(calls, exchange, method).then(serving.end, (err: unknown) => {
        serving.end();
        fail(response, err);
      });
      return;
    }
    const error =
      overLimit(caller) ??
      (era === 'modern' && method === 'subscriptions/listen'
        ? streams.listen(exchange)
        : answerLocally(exchange, method, needs.version));
    reject(response, error, id);
  }

  function get(request: IncomingMessage, response: ServerResponse, caller: Admitted) {
    const { accept = '', 'mcp-protocol-version': revision } = request.headers;
    if (!accept.includes('text/event-stream') || revision === MODERN_REVISION) return NOT_ALLOWED;
    if (isClosing) return SHUTTING_DOWN;
    return overLimit(caller) ?? streams.open({ request, response }, caller);
  }

  function route(request: IncomingMessage, response: ServerResponse, slug: string) {
    const caller = admit(request, slug);
    if (isRpcError(caller)) return reject(response, caller);
    if (request.method === 'GET') return reject(response, get(request, response, caller));
    if (request.method !== 'POST') return reject(response, NOT_ALLOWED);
    readBody(request, (body) => {
      if (!Buffer.isBuffer(body)) return reject(response, body);
      endOfTurn()
        .then(() => parseMessage(body))
        .then((message) => post(request, response, caller, message, body.length))
        .catch((err: unknown) => fail(response, err));
    });
  }

  /** Whoever may no longer use a gateway loses its streams and the calls that it is waiting for. */
  function review() {
    streams.review();
    for (const flight of inFlight.all()) {
      const { request, caller } = flight.exchange;
      const verdict = admit(request, caller.gateway.slug, true);
      if (isRpcError(verdict) && verdict.status !== 503) flight.stop(verdict);
    }
  }

  const stopWatching = snapshot.onChange(review);
  const timer = setInterval(() => {
    review();
    streams.keepAlive();
  }, KEEP_ALIVE_MS).unref();

  return {
    take(request, response) {
      const slug = PATH.exec(request.url ?? '')?.[1];
      if (slug === undefined) return false;
      try {
        route(request, response, slug);
      } catch (err) {
        fail(response, err);
      }
      return true;
    },

    async close(graceMs) {
      isClosing = true;
      stopWatching();
      clearInterval(timer);
      streams.endAll();
      const grace = setTimeout(() => inFlight.all().forEach((f) => f.stop(SHUTTING_DOWN)), graceMs);
      await serving.allEnded();
      clearTimeout(grace);
    },
  };
}
