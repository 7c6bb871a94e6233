import type { Call, CallOutcome, Session } from '../../application/ports/upstream.js';
import { CALLED_WITH, KINDS } from '../../domain/capability/capability.js';
import { headerValue } from '../../domain/capability/parameter-headers.js';
import { serverInfoDigest } from '../../domain/capability/server-info.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { mapStrings, members, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { isMethodNotFound, isSuccess, unexpected, type Answer, type RpcError } from './answer.js';
import type { Eras } from './eras.js';
import { Exchange, type Request } from './exchange.js';
import { parameterFields } from './headers.js';
import { isModernRefusal, joined, RESERVED_META } from './protocol.js';
import { quoted, redactor } from './redaction.js';

/** How often a server may hand back its state and ask for the call again. */
const MAX_ROUNDS = 10;

/** Legacy servers turn a modern request away with HTTP 400 and one of these codes, or none. */
const ERA_REFUSALS: readonly unknown[] = [
  undefined,
  CODES.serverError,
  CODES.invalidRequest,
  CODES.unsupportedVersion,
];
const WANTS_INPUT: readonly unknown[] = [CODES.missingCapability, CODES.urlElicitation];

function requestFor(call: Call, isModern: boolean, state?: RawJson): Request {
  const { method, name, progress } = call;
  let params = `"${KINDS[CALLED_WITH[method]].calledBy}":${JSON.stringify(name)}`;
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

export class CallSession extends Exchange implements Session {
  serverInfo: string | undefined;
  wasReopened = false;
  readonly #eras: Eras;
  /** Whether the server is taken to be modern, with no handshake to show it. */
  #isAssumed = false;

  constructor(eras: Eras, ...exchange: ConstructorParameters<typeof Exchange>) {
    super(...exchange);
    this.#eras = eras;
  }

  async open() {
    this.#isAssumed = this.#eras.eraOf(this.target) === 'modern';
    try {
      if (this.#isAssumed) this.revision = MODERN_REVISION;
      else this.serverInfo = (await this.#eras.greet(this)).serverInfo;
      return undefined;
    } catch (error) {
      return this.failedCall(error);
    }
  }

  async send(call: Call) {
    try {
      const answer = await this.request(requestFor(call, this.isModern));
      if (this.#isAssumed && !isSuccess(answer.status)) await this.#doubtEra(call, answer);
      return await outcomeOf(this, call, answer);
    } catch (error) {
      return this.failedCall(error);
    }
  }

  /** Throws if the server has become a legacy one, for which the call is to be made anew. */
  async #doubtEra({ method }: Call, answer: Answer) {
    this.#isAssumed = false;
    if (answer.status === 400 && ERA_REFUSALS.includes(answer.error?.code)) {
      this.serverInfo = (await this.#eras.greet(this)).serverInfo;
      this.wasReopened = !this.isModern;
      if (this.wasReopened) throw this.failure(method, answer);
    } else if ([404, 405, 422].includes(answer.status) && !isMethodNotFound(answer)) {
      this.#eras.forget(this.target);
    }
  }
}

/** Follows a call from its first answer to its end. Throws when the exchange fails. */
async function outcomeOf(exchange: Exchange, call: Call, first: Answer): Promise<CallOutcome> {
  let answer = first;
  for (let round = 1; answer.result !== undefined; round++) {
    const { result, status: httpStatus } = answer;
    const { latencyMs } = exchange;
    const fields = members(result);
    const serverInfo = exchange.signs && exchange.isModern && serverInfoDigest(fields);
    if (serverInfo) exchange.signs.onServerInfo(serverInfo);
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
