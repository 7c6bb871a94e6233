import type { Call, CallOutcome } from '../../application/ports/upstream.js';
import { headerValue } from '../../domain/capability/parameter-headers.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { mapStrings, members, type RawJson, stringOf } from '../../domain/json/raw-json.js';
import { type Answer, isMethodNotFound, isSuccess, type RpcError, unexpected } from './answer.js';
import type { Eras } from './eras.js';
import type { Exchange, Request } from './exchange.js';
import { parameterFields } from './headers.js';
import { isModernRefusal, joined, RESERVED_META } from './protocol.js';
import { quoted, redactor } from './redaction.js';

/** How often a server may hand back its state and ask for the call again. */
const MAX_ROUNDS = 10;

/** With HTTP 400, or no JSON-RPC error at all, how legacy servers turn a modern request away. */
const ERA_REFUSALS: readonly unknown[] = [
  undefined,
  CODES.serverError,
  CODES.invalidRequest,
  CODES.unsupportedVersion,
];
const WANTS_INPUT: readonly unknown[] = [CODES.missingCapability, CODES.urlElicitation];

function requestFor(call: Call, isModern: boolean, state?: RawJson): Request {
  const { method, name, progress } = call;
  let params = `"${method === 'resources/read' ? 'uri' : 'name'}":${JSON.stringify(name)}`;
  if (call.arguments !== undefined) params += `,"arguments":${call.arguments}`;
  if (state !== undefined) params += `,"requestState":${state}`;
  let meta = '';
  for (const [key, value] of call.meta ?? []) {
    if (key === 'progressToken' || key.startsWith(RESERVED_META)) continue;
    meta = joined(meta, `${JSON.stringify(key)}:${value}`);
  }
  const headers = parameterFields(call.headers);
  if (isModern) headers.push('mcp-name', headerValue(name));
  return { method, params, meta, headers, progress };
}

/** Throws when the exchange fails. */
export async function makeCall(exchange: Exchange, eras: Eras, call: Call): Promise<CallOutcome> {
  const isAssumed = eras.eraOf(exchange.target) === 'modern';
  if (isAssumed) exchange.revision = MODERN_REVISION;
  else await eras.greet(exchange);
  let answer = await exchange.request(requestFor(call, exchange.isModern));

  if (isAssumed && answer.status === 400 && ERA_REFUSALS.includes(answer.error?.code)) {
    // Sent again only once the server has shown that it cannot have understood the first.
    await eras.greet(exchange);
    if (!exchange.isModern) answer = await exchange.request(requestFor(call, false));
  } else if (isAssumed && [404, 405, 422].includes(answer.status) && !isMethodNotFound(answer)) {
    eras.forget(exchange.target);
  }

  for (let round = 1; answer.result !== undefined; round++) {
    const { result, status: httpStatus } = answer;
    const { latencyMs } = exchange;
    const fields = members(result);
    const type = stringOf(fields?.get('resultType')) ?? 'complete';
    if (type === 'complete') return { kind: 'result', result, httpStatus, latencyMs };
    if (type !== 'input_required') {
      throw unexpected(`The result is of an unknown type: ${quoted(type)}`);
    }
    const state = fields?.get('requestState');
    if (state === undefined || members(fields?.get('inputRequests'))?.size) {
      return { kind: 'input_refused', httpStatus, latencyMs };
    }
    if (round === MAX_ROUNDS) throw unexpected(`No result after ${MAX_ROUNDS} rounds.`);
    answer = await exchange.request(requestFor(call, exchange.isModern, state));
  }

  const { error, status: httpStatus } = answer;
  const { latencyMs } = exchange;
  if (!error || !isAboutCall(answer, error)) throw exchange.failure(call.method, answer);
  if (WANTS_INPUT.includes(error.code)) return { kind: 'input_refused', httpStatus, latencyMs };
  const text = redactedError(error, exchange.secrets);
  return { kind: 'error', error: text, code: error.code, httpStatus, latencyMs };
}

/** Whether an error is the server's verdict on the call, and not on how it was sent. */
function isAboutCall(answer: Answer, { isAddressed, code }: RpcError): boolean {
  if (!isAddressed || isModernRefusal(code)) return false;
  const { status } = answer;
  return isSuccess(status) || status === 400 || status === 500 || isMethodNotFound(answer);
}

function redactedError({ code, message, data }: RpcError, secrets: readonly string[]): RawJson {
  const redact = redactor(secrets);
  const head = `{"code":${code},"message":${JSON.stringify(redact(message))}`;
  const clean = data === undefined ? undefined : mapStrings(data, redact);
  // What is still found lies outside the strings: a secret of digits, echoed as a number.
  return clean === undefined || redact(clean) !== clean ? `${head}}` : `${head},"data":${clean}}`;
}
