import type { CallRequest } from '../../application/gateway/call.js';
import { invalidParams } from '../../application/gateway/ending.js';
import { CALLED_WITH, KINDS, type CallMethod } from '../../domain/capability/capability.js';
import { members, stringOf } from '../../domain/json/raw-json.js';
import { progressReporter } from './answer.js';
import { answerCall, CONSENT_KEY } from './call-answer.js';
import { headerMismatch } from './errors.js';
import { isToken, mirroredText, sessionOf, type Exchange } from './message.js';

const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;
const TRACESTATE = /^[ -~]{1,512}$/;
const NUMBER = /^-?\d+(\.\d+)?$/;

const CALL_METHODS = Object.keys(CALLED_WITH) as CallMethod[];

/** Gives the constant, which is a faster key than the request's own text. */
export const callMethodOf = (method: string) => CALL_METHODS.find((known) => known === method);

/** A W3C trace context, if it is well formed. */
function traceFrom(traceparent: unknown, tracestate: unknown): CallRequest['trace'] {
  if (typeof traceparent !== 'string' || !TRACEPARENT.test(traceparent)) return undefined;
  const hasState = typeof tracestate === 'string' && TRACESTATE.test(tracestate);
  const headers = { traceparent, ...(hasState && { tracestate }) };
  return { id: traceparent.slice(3, 35), headers };
}

function progressOf({ meta, request, response }: Exchange): CallRequest['progress'] {
  const token = meta?.get('progressToken');
  if (token === undefined || !isToken(token)) return undefined;
  if (!/text\/event-stream|\*\/\*/.test(request.headers.accept ?? '*/*')) return undefined;
  return { token, report: progressReporter(response) };
}

/** A client that lies about the person's answer to a consent link only makes itself wait. */
function consentOf({ params }: Exchange): CallRequest['consent'] {
  const response = members(members(params.get('inputResponses'))?.get(CONSENT_KEY));
  const action = stringOf(response?.get('action'));
  return action === undefined ? action : { action, replaces: stringOf(params.get('requestState')) };
}

function faultOf({ era, request }: Exchange, field: string, name: string) {
  if (name === '') return invalidParams(`${field} must be a string.`);
  const differs = era === 'modern' && mirroredText(request.headers['mcp-name']) !== name;
  return differs ? headerMismatch('Mcp-Name') : undefined;
}

function agree(given: string | string[] | undefined, wanted: string | undefined) {
  if (wanted === undefined) return given === undefined;
  const [a, b] = [mirroredText(given), mirroredText(wanted)];
  return a === b || (NUMBER.test(a ?? '') && NUMBER.test(b ?? '') && Number(a) === Number(b));
}

/** Translates a JSON-RPC request of either era for the call pipeline. */
export function callRequestOf(exchange: Exchange, method: CallMethod, bytes: number): CallRequest {
  const { request, response, caller, era, id, params, meta } = exchange;
  const { headers } = request;
  const kind = CALLED_WITH[method];
  const field = KINDS[kind].calledBy;
  const name = stringOf(params.get(field)) ?? '';
  const args = field === 'uri' ? undefined : params.get('arguments');
  return {
    caller,
    method,
    kind,
    name,
    id,
    meta,
    bytes,
    session: sessionOf(request),
    arguments: args === 'null' ? undefined : args,
    progress: progressOf(exchange),
    trace:
      traceFrom(stringOf(meta?.get('traceparent')), stringOf(meta?.get('tracestate'))) ??
      traceFrom(headers.traceparent, headers.tracestate),
    consent: consentOf(exchange),
    fault: faultOf(exchange, field, name),
    compareHeaders(parameters, made) {
      if (era === 'legacy') return undefined;
      const other = parameters.find(
        ({ header }) => !agree(headers[header.toLowerCase()], made[header]),
      );
      return other && headerMismatch(other.header);
    },
    onHangUp: (stop) => (response.destroyed ? stop() : response.on('close', stop)),
    answer: (ending, slug) => answerCall(exchange, { kind, name, slug }, ending),
  };
}
