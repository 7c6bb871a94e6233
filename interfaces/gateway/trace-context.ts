import { stringOf } from '../../domain/json/raw-json.js';
import type { Exchange } from './exchange.js';

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;

export interface Trace {
  readonly id: string;
  readonly headers: Readonly<Record<string, string>>;
}

function traceFrom(traceparent: unknown, tracestate: unknown): Trace | undefined {
  if (typeof traceparent !== 'string' || !TRACEPARENT.test(traceparent)) return undefined;
  const hasState = typeof tracestate === 'string' && TRACESTATE.test(tracestate);
  return {
    id: traceparent.slice(3, 35),
    headers: { traceparent, ...(hasState && { tracestate }) },
  };
}

/** The caller's W3C trace context, from `_meta` or else the headers, if it is well formed. */
export const traceOf = ({ meta, request: { headers } }: Exchange) =>
  traceFrom(stringOf(meta?.get('traceparent')), stringOf(meta?.get('tracestate'))) ??
  traceFrom(headers.traceparent, headers.tracestate);
