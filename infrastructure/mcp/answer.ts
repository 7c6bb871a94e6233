import { OutboundError } from '../../application/ports/outbound.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import type { FailureCode } from '../../domain/health/failure.js';
import { members, type RawJson, stringOf } from '../../domain/json/raw-json.js';
import { MAX_QUOTED_LENGTH, quoted } from './redaction.js';

export interface RpcError {
  readonly code: number;
  readonly message: string;
  readonly data: RawJson | undefined;
  /** Whether it bears the request's id. One that does not is about the transport, not the call. */
  readonly isAddressed: boolean;
}

/** What one HTTP request brought back. Its texts are the server's own, not yet redacted. */
export interface Answer {
  readonly status: number;
  readonly wwwAuthenticate?: string | undefined;
  /** The `Location` of a redirect. */
  readonly location?: string | undefined;
  readonly result?: RawJson;
  readonly error?: RpcError;
  /** The body of an HTTP error that is not JSON-RPC. */
  readonly text?: string;
  /** Where to take up an event stream that ended before the result. */
  readonly resume?: { readonly lastEventId: string; readonly retryMs: number | undefined };
}

export const isSuccess = (status: number) => status >= 200 && status < 300;
export const isRedirect = (status: number) => status >= 300 && status < 400;

export const unexpected = (message: string) => new OutboundError('unexpected_response', message);

export function rpcErrorOf(json: RawJson | undefined, isAddressed: boolean): RpcError | undefined {
  const error = members(json);
  const code = Number(error?.get('code'));
  if (!error || !Number.isSafeInteger(code)) return undefined;
  const message = quoted(stringOf(error.get('message')) ?? '');
  const data = error.get('data');
  const isShort = data !== undefined && data.length <= MAX_QUOTED_LENGTH;
  return { code, message, data: isShort ? data : undefined, isAddressed };
}

const STATUS_CODES: Readonly<Record<number, FailureCode>> = {
  400: 'request_refused',
  401: 'credentials_refused',
  403: 'credentials_refused',
  404: 'not_found',
  429: 'rate_limited',
};
const REFUSALS: readonly number[] = [
  CODES.invalidRequest,
  CODES.invalidParams,
  CODES.headerMismatch,
  CODES.missingCapability,
  CODES.unsupportedVersion,
];

/** Where a redirect leads. Its query and user name are left out, since they may hold a secret. */
export function destinationOf(location: string | undefined, from: string) {
  const url = location && URL.canParse(location, from) ? new URL(location, from) : undefined;
  return url?.protocol.startsWith('http') ? url.origin + url.pathname : undefined;
}

/** The failure that an answer without a result amounts to. */
export function failureOf(
  method: string,
  { status, error, text }: Answer,
  destination?: string,
): OutboundError {
  if (isRedirect(status)) {
    const advice = 'Redirects are never followed: register the final URL.';
    const where = destination === undefined ? '' : ` to ${destination}`;
    return new OutboundError(
      'address_not_allowed',
      `The server redirected (HTTP ${status})${where}. ${advice}`,
    );
  }
  const said = error
    ? `: ${error.message} (error ${error.code})`
    : text
      ? `: ${quoted(text)}`
      : '.';
  if (!isSuccess(status)) {
    const code = STATUS_CODES[status] ?? 'unreachable';
    return new OutboundError(code, `The server answered ${method} with HTTP ${status}${said}`);
  }
  if (!error) return unexpected(`The answer to ${method} ended without a result.`);
  const code = REFUSALS.includes(error.code) ? 'request_refused' : 'unexpected_response';
  return new OutboundError(code, `The server answered ${method} with an error${said}`);
}

/** Whether the server says that it has no such method. Modern servers say so with a 404. */
export const isMethodNotFound = ({ status, error }: Answer) =>
  error?.code === CODES.methodNotFound && (isSuccess(status) || status === 400 || status === 404);
