import type { IncomingMessage, ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Registry } from 'prom-client';
import {
  createAdmission,
  createThrottle,
  type AdmissionNeeds,
  type Admitted,
} from '../../application/gateway/admission.js';
import type { CallNeeds, CallRequest } from '../../application/gateway/call.js';
import { isRefused, OVER_BUDGET, refusal, unavailable } from '../../application/gateway/ending.js';
import { createInFlight } from '../../application/gateway/in-flight.js';
import { serveCall } from '../../application/gateway/pipeline.js';
import { nextTurn } from '../../application/main-thread.js';
import type { Broadcast } from '../../application/ports/broadcast.js';
import { MAX_MESSAGE_BYTES, type Hold } from '../../application/ports/budget.js';
import { isSlugLike, RESOURCE_METADATA_PATH, SCOPE } from '../../domain/client-sign-in/resource.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import type { RateLimits } from '../../domain/gateway/rate-limit.js';
import { MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { bearerToken } from '../bearer.js';
import { holdUnread } from '../bodies.js';
import { respondWithError } from './answer.js';
import { callMethodOf, callRequestOf } from './call.js';
import { isRpcError, rpcError, rpcErrorOf, type Rejection, type RpcError } from './errors.js';
import { answerList, LISTED_BY } from './lists.js';
import {
  eraOf,
  parseMessage,
  readJsonBody,
  sessionOf,
  type Exchange,
  type Message,
} from './message.js';
import { answerLocally } from './methods.js';
import { createGatewayMetrics } from './metrics.js';
import { createStreams } from './streams.js';

/** Access is reviewed with each keep-alive, so a stream can outlive its credential by this long. */
const KEEP_ALIVE_MS = 15_000;
const CLOSING_POLL_MS = 10;
/** A caller with so many requests under way begins more in turns, so a burst delays nobody else. */
const BURST = { onNewConnection: 4, onAny: 48 };

const PATH = /^\/mcp\/([^/?]+)\/?(?:\?|$)/;
const NO_ID = 'null';
const INTERNAL = rpcError(500, CODES.internalError, 'The gateway failed. Its log has the cause.');
const SHUTTING_DOWN = unavailable('shutting_down', 'This replica is shutting down.');
const FOREIGN_ORIGIN = refusal('origin_not_allowed', 'Pages of that origin may not call here.');
const NOT_ALLOWED: RpcError = {
  ...rpcError(405, CODES.invalidRequest, 'This is an MCP endpoint: POST JSON-RPC messages to it.'),
  headers: { allow: 'GET, POST' },
};

interface EndpointNeeds
  extends AdmissionNeeds, Omit<CallNeeds, 'admission' | 'throttle' | 'inFlight' | 'metrics'> {
  readonly cancellations: Broadcast;
  readonly registry: Registry;
  readonly appUrl: string;
  readonly version: string;
  readonly rateLimits: RateLimits;
  readonly callsPerServer: number;
}

/** The `WWW-Authenticate` header of a 401. */
const challengeAt = (appUrl: string) => (slug: string, wasPresented: boolean) => {
  const error = wasPresented ? ', error="invalid_token"' : '';
  const metadata = `resource_metadata="${appUrl}${RESOURCE_METADATA_PATH}/mcp/${slug}"`;
  const discovery = isSlugLike(slug) ? `, ${metadata}, scope="${SCOPE}"` : '';
  return `Bearer realm="mcp-ledger"${error}${discovery}`;
};

export function createEndpoint(needs: EndpointNeeds) {
  const { snapshot, recorder, log, now, budget } = needs;
  const { origin: ownOrigin } = new URL(needs.appUrl);
  const admission = createAdmission(needs, challengeAt(needs.appUrl));
  const inFlight = createInFlight(needs.callsPerServer, needs.cancellations);
  const streams = createStreams(admission);
  const metrics = createGatewayMetrics(needs.registry, budget, {
    callsInFlight: () => inFlight.all().length,
    openStreams: streams.count,
    waitingRecords: () => recorder.waiting(),
  });
  const throttle = createThrottle(needs.rateLimits, 'calls');
  const callNeeds = { ...needs, admission, throttle, inFlight, metrics };
  // Other requests have an allowance of their own, so that connecting and listing use up no calls.
  const overLimit = createThrottle(needs.rateLimits, 'requests other than calls');
  const requestsOf = new Map<string, number>();
  let callsUnderWay = 0;
  const isServing = () => callsUnderWay > 0;
  let isClosing = false;

  function reject(response: ServerResponse, rejection: Rejection | undefined, id = NO_ID) {
    if (rejection === undefined) return;
    const error = rpcErrorOf(rejection);
    if (error.status !== 200) metrics.rejected(error.status);
    respondWithError(response, id, error);
  }

  function fail(response: ServerResponse, err: unknown) {
    log.error({ err }, 'A gateway request failed');
    if (response.headersSent) response.destroy();
    else reject(response, INTERNAL);
  }

  async function call(response: ServerResponse, request: CallRequest) {
    callsUnderWay++;
    try {
      const ending = await serveCall({ needs: callNeeds, request, time: now() });
      if (isRefused(ending) && ending.isTallied) metrics.rejected(response.statusCode);
    } catch (err) {
      fail(response, err);
    }
    callsUnderWay--;
  }

  function post(
    request: IncomingMessage,
    response: ServerResponse,
    earlier: Admitted,
    message: Message | RpcError,
    requestBytes: number,
  ): Promise<void> | void {
    // A body can take long to arrive, and a withdrawal made meanwhile must hold.
    const isCurrent = snapshot.isFresh() && snapshot.current() === earlier.snapshot;
    const caller = isCurrent ? earlier : admission.readmit(earlier);
    if (isRefused(caller)) return reject(response, caller);
    if (isRpcError(message)) return reject(response, overLimit(caller) ?? message);
    const { id, method, params, meta } = message;

    if (id === undefined || method === undefined) {
      const limited = overLimit(caller);
      if (limited) return reject(response, limited);
      const cancelled = method === 'notifications/cancelled' ? params.get('requestId') : undefined;
      if (cancelled) inFlight.cancel({ caller, session: sessionOf(request), id: cancelled });
      return void response.writeHead(202, { 'content-length': 0 }).end();
    }
    if (isClosing) return reject(response, SHUTTING_DOWN, id);
    const era = eraOf(message, request.headers);
    if (typeof era !== 'string') return reject(response, overLimit(caller) ?? era, id);

    const exchange = { request, response, caller, era, id, params, meta };
    const calling = callMethodOf(method);
    if (calling) return call(response, callRequestOf(exchange, calling, requestBytes));
    const error = overLimit(caller) ?? answer(exchange, method);
    if (error instanceof Promise) return error.then((late) => reject(response, late, id));
    return reject(response, error, id);
  }

  function answer(exchange: Exchange, method: string) {
    const kind = LISTED_BY.get(method);
    if (kind) return answerList(exchange, kind, admission);
    return exchange.era === 'modern' && method === 'subscriptions/listen'
      ? streams.listen(exchange)
      : answerLocally(exchange, method, needs.version);
  }

  /** The request keeps its room until it is answered, and then the answer until it is read. */
  async function serve(
    request: IncomingMessage,
    response: ServerResponse,
    caller: Admitted,
    body: Buffer,
    hold: Hold,
  ) {
    const { id: callerId } = caller.principal;
    let room: Hold | undefined;
    const earlier = requestsOf.get(callerId) ?? 0;
    requestsOf.set(callerId, earlier + 1);
    try {
      await hold.turn(body.length);
      const isNew = earlier >= BURST.onNewConnection && request.socket.bytesWritten === 0;
      if (isNew || earlier >= BURST.onAny) await nextTurn(callerId);
      // This wait makes parsing a stage of its own, which a turn's requests pass back to back.
      const message = await Promise.resolve(parseMessage(body));
      if (!isRpcError(message) && LISTED_BY.has(message.method)) {
        // Lists have a share of their own, so that a backlog of results does not hold them up.
        room = budget.answers.hold(`lists of ${callerId}`);
        const wait = room.reserve(MAX_MESSAGE_BYTES, 'brief');
        if (wait && !(await wait)) return reject(response, OVER_BUDGET, message.id);
      }
      const answering = post(request, response, caller, message, body.length);
      if (answering) await answering;
    } catch (err) {
      fail(response, err);
    } finally {
      const left = (requestsOf.get(callerId) ?? 1) - 1;
      if (left > 0) requestsOf.set(callerId, left);
      else requestsOf.delete(callerId);
      hold.release();
      holdUnread(room ?? budget.answers.hold(callerId), response);
    }
  }

  function get(request: IncomingMessage, response: ServerResponse, caller: Admitted) {
    const { accept = '', 'mcp-protocol-version': revision } = request.headers;
    if (!accept.includes('text/event-stream') || revision === MODERN_REVISION) return NOT_ALLOWED;
    if (isClosing) return SHUTTING_DOWN;
    return overLimit(caller) ?? streams.open({ request, response }, caller);
  }

  function route(request: IncomingMessage, response: ServerResponse, slug: string) {
    const { origin = ownOrigin, authorization } = request.headers;
    if (origin !== ownOrigin) return reject(response, FOREIGN_ORIGIN);
    const caller = admission.admit(bearerToken(authorization), slug);
    if (isRefused(caller)) return reject(response, caller);
    if (request.method === 'GET') return reject(response, get(request, response, caller));
    if (request.method !== 'POST') return reject(response, NOT_ALLOWED);
    const hold = budget.requests.hold(caller.principal.id);
    readJsonBody(request, hold, (body) => {
      if (Buffer.isBuffer(body)) void serve(request, response, caller, body, hold);
      else reject(response, body);
    });
  }

  const failedStreams = (err: unknown) => log.error({ err }, 'Open streams could not be reviewed');

  /** Whoever may no longer use a gateway loses its streams and the calls that it is waiting for. */
  function review() {
    streams.review(snapshot.current()).catch(failedStreams);
    inFlight.review(admission);
  }

  const stopWatching = snapshot.onChange(review);
  const timer = setInterval(() => {
    review();
    streams.keepAlive().catch(failedStreams);
  }, KEEP_ALIVE_MS).unref();

  return {
    /** Answers a request if it is to `/mcp/{slug}`, and says whether it is. Its body is unread. */
    take: (request: IncomingMessage, response: ServerResponse) => {
      const slug = PATH.exec(request.url ?? '')?.[1];
      if (slug === undefined) return false;
      try {
        route(request, response, slug);
      } catch (err) {
        fail(response, err);
      }
      return true;
    },

    /** Ends the streams, gives calls `graceMs` to finish, and resolves once all are recorded. */
    async close(graceMs: number) {
      isClosing = true;
      stopWatching();
      clearInterval(timer);
      streams.endAll();
      const grace = setTimeout(() => inFlight.all().forEach((f) => f.stop(SHUTTING_DOWN)), graceMs);
      while (isServing()) await sleep(CLOSING_POLL_MS);
      clearTimeout(grace);
    },
  };
}
