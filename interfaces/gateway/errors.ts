import type { OutgoingHttpHeaders } from 'node:http';
import { CODES } from '../../domain/gateway/error-codes.js';

/** A JSON-RPC error, and the HTTP answer that carries it. A value, not an exception. */
export interface RpcError {
  readonly status: number;
  readonly code: number;
  readonly message: string;
  readonly data?: Readonly<Record<string, unknown>> | undefined;
  readonly headers?: OutgoingHttpHeaders | undefined;
}

export const isRpcError = (value: object): value is RpcError => 'code' in value;

export const rpcError = (
  status: number,
  code: number,
  message: string,
  data?: RpcError['data'],
): RpcError => ({ status, code, message, data });

/** A stated refusal. `reason` is stable. */
export const refusal = (
  status: number,
  reason: string,
  message: string,
  headers?: OutgoingHttpHeaders,
): RpcError => ({ status, code: CODES.refused, message, data: { reason }, headers });

export const unavailable = (reason: string, message: string) =>
  refusal(503, reason, message, { 'retry-after': '1' });

export const invalidParams = (message: string) => rpcError(200, CODES.invalidParams, message);

export const headerMismatch = (header: string) =>
  rpcError(400, CODES.headerMismatch, `The ${header} header is missing or differs from the body.`);

const MAX_QUOTED = 200;

/** A caller's text, short enough to repeat in a message. */
export const quoted = (text: string) =>
  text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).toWellFormed()}…` : text;
