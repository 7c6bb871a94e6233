import type { Dispatcher } from 'undici';
import { type GuardedFetch, OutboundError } from '../../application/ports/outbound.js';
import { deferred } from '../../domain/deferred.js';
import { Gathered } from '../../domain/gathered.js';
import { networkError, SHREDDED, timedOut } from './network-error.js';

const DEFAULT_TIMEOUT_MS = 10_000;
const DEFAULT_MAX_BYTES = 1024 * 1024;
const BODILESS_STATUSES = [204, 205, 304];

export const USER_AGENT = 'mcp-ledger';

interface OutboundRequest {
  readonly url: string;
  readonly method: string;
  /** Names and values in turn. */
  readonly headers: string[];
  readonly body?: string | Buffer | undefined;
}

/** undici's handler. An error that comes before the request has started has no controller. */
export interface ResponseHandler extends Omit<Dispatcher.DispatchHandler, 'onResponseError'> {
  onRequestStart(controller: Dispatcher.DispatchController): void;
  onResponseError(controller: unknown, error: Error): void;
}

/** Sets no limit of time or size: the handler does. Every error goes to the handler. */
export type Dispatch = (request: OutboundRequest, handler: ResponseHandler) => void;

/** Lets `Request` encode the body and headers. Its errors quote them, so they are not passed on. */
async function encode(url: string | URL, init: RequestInit): Promise<OutboundRequest> {
  try {
    const request = new Request(url, { ...init, signal: null });
    if (!request.headers.has('user-agent')) request.headers.set('user-agent', USER_AGENT);
    const body = request.body ? Buffer.from(await request.arrayBuffer()) : undefined;
    return { url: request.url, method: request.method, headers: [...request.headers].flat(), body };
  } catch {
    throw new OutboundError('settings_problem', "The request's URL or a header is malformed.");
  }
}

export function fetchThrough(dispatch: Dispatch): GuardedFetch {
  return async (url, init = {}) => {
    const { timeoutMs = DEFAULT_TIMEOUT_MS, maxBytes = DEFAULT_MAX_BYTES, signal } = init;
    const request = await encode(url, init);
    signal?.throwIfAborted();

    const { promise, resolve, reject } = deferred<Response>();
    const body = new Gathered(maxBytes);
    let head: { status: number; headers: [string, string][] } | undefined;
    let running: Dispatcher.DispatchController | undefined;
    let stopped: Error | undefined;
    function stop(error: Error) {
      stopped = error;
      reject(error);
      running?.abort(error);
    }
    const onAbort = () => stop(signal?.reason as Error);
    const timer = setTimeout(() => stop(timedOut(timeoutMs)), timeoutMs);
    signal?.addEventListener('abort', onAbort);

    try {
      dispatch(request, {
        onRequestStart(controller) {
          running = controller;
          if (stopped) controller.abort(stopped);
        },
        onResponseStart(_, status, fields) {
          const headers = Object.entries(fields).flatMap(([name, values = []]) =>
            [values].flat().map((value): [string, string] => [name, value]),
          );
          head = { status, headers };
        },
        onResponseData(_, chunk) {
          body.append(chunk);
          if (body.length > maxBytes) {
            stop(new OutboundError('too_large', `The answer is over ${maxBytes} bytes.`));
          } else if (body.isShredded) stop(new OutboundError('too_large', SHREDDED));
        },
        onResponseEnd() {
          try {
            const isBodiless = head && BODILESS_STATUSES.includes(head.status);
            resolve(new Response(isBodiless ? null : new Uint8Array(body.bytes), head));
          } catch {
            reject(new OutboundError('unexpected_response', 'The answer is not valid HTTP.'));
          }
        },
        onResponseError: (_, error) => reject(networkError(error, head !== undefined)),
      });
      return await promise;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    }
  };
}
