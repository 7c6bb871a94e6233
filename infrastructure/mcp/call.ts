import type {
  Call,
  CallOutcome,
  Handle,
  ServerRequest,
  Session,
  Stream,
} from '../../application/ports/upstream.js';
import { CALLED_WITH, KINDS } from '../../domain/capability/capability.js';
import { headerValue } from '../../domain/capability/parameter-headers.js';
import { serverInfoDigest } from '../../domain/capability/server-info.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { ELICIT } from '../../domain/gateway/questions.js';
import { COMPLETE, MODERN_REVISION } from '../../domain/gateway/revisions.js';
import {
  elements,
  mapStrings,
  members,
  stringOf,
  type RawJson,
} from '../../domain/json/raw-json.js';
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
/** A gateway offers completion for all its servers, so one that has none suggests nothing. */
const NO_COMPLETIONS = '{"completion":{"values":[]}}';

function paramsOf({ method, name, completes, arguments: args }: Call) {
  const kind = CALLED_WITH[method];
  let params = `"${KINDS[kind].calledBy}":${JSON.stringify(name)}`;
  if (!completes) return args === undefined ? params : `${params},"arguments":${args}`;
  params = `"ref":{"type":"ref/${kind}",${params}}`;
  for (const [key, value] of completes) params += `,"${key}":${value}`;
  return params;
}

function requestFor(call: Call, { isModern, target }: Exchange, retry = call.retry): Request {
  const { name, progress, completes } = call;
  let params = paramsOf(call);
  if (isModern && retry?.responses) params += `,"inputResponses":${retry.responses}`;
  if (isModern && retry?.state) params += `,"requestState":${retry.state}`;
  let meta = '';
  for (const [key, value] of call.meta ?? []) {
    if (key === 'progressToken' || key.startsWith(RESERVED_META)) continue;
    meta = joined(meta, `${JSON.stringify(key)}:${value}`);
  }
  const headers = parameterFields(call.headers);
  if (isModern && !completes) headers.push('mcp-name', headerValue(name));
  const method = completes ? COMPLETE : call.method;
  const maxBytes = target.allowed?.maxMessageBytes ?? undefined;
  const isLasting = Boolean(target.allowed?.maxCallSeconds);
  return { method, params, meta, headers, progress, maxBytes, isLasting };
}

const NO_SUCH = /not found|no such|no valid|invalid|unknown|expired|missing|required|terminated/i;

/**
 * The specification has 404 for a session that is not known, and many servers say so with a 400. An
 * error that is addressed to the call may come from running it, so it has to say as much.
 */
function isUnknownSession(answer: Answer) {
  const { status, error, text } = answer;
  const words = error?.message ?? text ?? '';
  const saysSo = /session/i.test(words) && NO_SUCH.test(words);
  if (status === 404) return error?.isAddressed ? saysSo : !isMethodNotFound(answer);
  return status === 400 && (error?.code ?? CODES.serverError) === CODES.serverError && saysSo;
}

/** A question may be built from the request, as a link that repeats its query is. */
const withoutSecrets = ({ secrets }: Exchange, params: RawJson | undefined) =>
  params && mapStrings(params, redactor(secrets));

export class CallSession extends Exchange implements Session {
  serverInfo: string | undefined;
  wasReopened = false;
  wasForgotten = false;
  readonly #eras: Eras;
  /** Whether the server is taken to be modern, with no handshake to show it. */
  #isAssumed = false;
  #ask: Call['ask'];
  #stream: Stream | undefined;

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

  keep(): Handle | undefined {
    const { sessionId: id, revision } = this;
    if (this.isModern || revision === undefined) return undefined;
    this.isKept = true;
    return { id, revision, cookies: (this.cookies ??= new Map<string, string>()) };
  }

  async send(call: Call) {
    try {
      this.#ask = call.ask;
      if (call.ask && this.sessionId && !this.isKept) await this.#listenForQuestions();
      const answer = await this.request(requestFor(call, this));
      if (this.#isAssumed && !isSuccess(answer.status)) await this.#doubtEra(call, answer);
      this.wasForgotten = this.isKept && this.sessionId !== undefined && isUnknownSession(answer);
      if (this.wasForgotten) throw this.failure(call.method, answer);
      return await outcomeOf(this, call, answer);
    } catch (error) {
      return this.failedCall(error);
    }
  }

  override end(): void {
    this.#stream?.close();
    super.end();
  }

  /** The time that the person takes is not held against the server. */
  protected override answer(request: ServerRequest): void {
    const { id, method, params } = request;
    if (method !== ELICIT || !this.#ask) return super.answer(request);
    const asking = this.#ask(stringOf(id) ?? id, withoutSecrets(this, params));
    this.onDelay(asking);
    void asking.then((reply) => this.inTurn(() => this.reply(id, reply)));
  }

  /** Many servers put a question on the session's stream, and not on that of its call. */
  #listenForQuestions() {
    const onRequest = (request: ServerRequest) => this.onRequest(request);
    return (this.#stream ??= this.listen({ onRequest, onListChanged() {}, onEnd() {} })).opened;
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
    const requests = [...(members(fields?.get('inputRequests')) ?? [])];
    if (state === undefined || requests.length > 0) {
      const questions = questionsIn(exchange, requests);
      if (!call.ask || !questions) return { kind: 'input_refused', httpStatus, latencyMs };
      return { kind: 'questions', questions, state, httpStatus, latencyMs };
    }
    if (round === MAX_ROUNDS) throw unexpected(`No result after ${MAX_ROUNDS} rounds.`);
    answer = await exchange.request(requestFor(call, exchange, { state }));
  }

  const { error, status: httpStatus } = answer;
  const { latencyMs } = exchange;
  if (call.completes && isMethodNotFound(answer)) {
    return { kind: 'result', result: NO_COMPLETIONS, httpStatus, latencyMs };
  }
  // The headers were made from the approved definition, so the server's own has changed.
  if (error?.code === CODES.headerMismatch) exchange.signs?.onListChanged();
  if (!error || !isAboutCall(answer, error)) throw exchange.failure(call.method, answer);
  const links =
    error.code === CODES.urlElicitation && elements(members(error.data)?.get('elicitations'));
  if (call.ask && links && links.length > 0) {
    const questions = new Map(
      links.map((params, index) => [`${index}`, withoutSecrets(exchange, params)]),
    );
    return { kind: 'questions', questions, areLinks: true, httpStatus, latencyMs };
  }
  if (WANTS_INPUT.includes(error.code)) return { kind: 'input_refused', httpStatus, latencyMs };
  const text = redactedError(error, exchange.secrets);
  return { kind: 'error', error: text, code: error.code, httpStatus, latencyMs };
}

/** The `params` of each input request, provided that there are some and that all are questions. */
function questionsIn(exchange: Exchange, requests: readonly [key: string, request: RawJson][]) {
  const questions = new Map<string, RawJson | undefined>();
  for (const [key, request] of requests) {
    const fields = members(request);
    if (stringOf(fields?.get('method')) !== ELICIT) return undefined;
    questions.set(key, withoutSecrets(exchange, fields?.get('params')));
  }
  return questions.size > 0 ? questions : undefined;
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
