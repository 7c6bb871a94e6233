import { newCallId, type CallRecorder } from '../../application/calls/call-recorder.js';
import type { IdentityTokens } from '../../application/identity/identity-tokens.js';
import type { ServedCapability } from '../../application/ports/snapshot.js';
import type { Call, CallMethod, Target } from '../../application/ports/upstream.js';
import { targetOf, UNREADABLE_HEADER } from '../../application/servers/target.js';
import { recordedName, type CallRecord } from '../../domain/calls/call-record.js';
import { isObject, stringOf } from '../../domain/json/raw-json.js';
import { needsConnection } from '../../domain/oauth/terms.js';
import { notify, openStream, respond, respondWithError } from './answer.js';
import {
  headerMismatch,
  invalidParams,
  isRpcError,
  refusal,
  unavailable,
  type RpcError,
} from './errors.js';
import type { Exchange } from './exchange.js';
import { identityHeaders } from './identity-headers.js';
import type { InFlight } from './in-flight.js';
import { memoized } from './memo.js';
import { isToken, mirroredText } from './message.js';
import type { GatewayMetrics } from './metrics.js';
import { mirroredParameters } from './mirrored.js';
import { resolve, type CallKind, type Resolved } from './offers.js';
import { callAsPerson, type PersonalCallNeeds } from './personal-call.js';
import type { Throttle } from './throttle.js';
import { traceOf, type Trace } from './trace-context.js';
import { denied, refused, verdictOn, type Verdict } from './verdict.js';

/** Past this many in a minute, a caller's 429s are only counted, so it cannot flood the records. */
export const MAX_RECORDED_RATE_REFUSALS = 100;

const KINDS: Record<CallMethod, CallKind> = {
  'tools/call': 'tool',
  'prompts/get': 'prompt',
  'resources/read': 'resource',
};

const nameField = (kind: CallKind) => (kind === 'resource' ? 'uri' : 'name');

const NO_ROOM = unavailable(
  'records_backlog',
  'Calls cannot be recorded just now, so none is made.',
);
const BUSY = refusal(200, 'server_busy', 'Too many calls are waiting for this server. Try again.');
const UNREADABLE = refusal(200, UNREADABLE_HEADER.code, UNREADABLE_HEADER.message);

export interface CallNeeds extends PersonalCallNeeds {
  readonly tokens: IdentityTokens;
  readonly recorder: CallRecorder;
  readonly inFlight: InFlight;
  readonly metrics: GatewayMetrics;
  readonly throttle: Throttle;
  readonly now: () => number;
}

/** What a caller asked for, and where that leads. */
export interface Asked {
  readonly exchange: Exchange;
  readonly method: CallMethod;
  readonly kind: CallKind;
  readonly name: string;
  readonly resolved: Resolved | undefined;
  readonly trace: Trace | undefined;
}

export interface Prepared {
  readonly resolved: Resolved;
  readonly target: Target;
  readonly call: Call;
}

/** Answers and records one `tools/call`, `prompts/get` or `resources/read`. */
export async function serveCall(needs: CallNeeds, exchange: Exchange, method: CallMethod) {
  const { recorder, metrics } = needs;
  const { caller, response, id } = exchange;
  const time = needs.now();
  const started = performance.now();
  const kind = KINDS[method];
  const limited = needs.throttle(caller, time);
  const isFlood = limited && limited.refused > MAX_RECORDED_RATE_REFUSALS;
  const unrecorded = isFlood ? limited.error : recorder.hasRoom() ? undefined : NO_ROOM;
  if (unrecorded) {
    metrics.rejected(unrecorded.status);
    respondWithError(response, id, unrecorded);
    return;
  }

  const recordId = newCallId(time);
  const name = stringOf(exchange.params.get(nameField(kind))) ?? '';
  const resolved = resolve(caller.snapshot, caller.gateway, kind, name);
  const asked = { exchange, method, kind, name, resolved, trace: traceOf(exchange) };
  const prepared = limited ? refused(limited.error, 'rate_limited') : prepare(needs, asked);
  const isForwarded = 'call' in prepared;
  const verdict = isForwarded ? await forward(needs, asked, prepared) : prepared;

  const responseBytes = send(exchange, verdict);
  const latencyMs = Math.round(performance.now() - started);
  const record = recordOf(asked, verdict, recordId, time, latencyMs, responseBytes);
  recorder.add(record);
  metrics.called(record, isForwarded);
}

/** The call is built afresh from what was authorised. Nothing else of the request goes with it. */
function prepare({ inFlight, tokens }: CallNeeds, asked: Asked): Prepared | Verdict {
  const { exchange, method, kind, name, resolved, trace } = asked;
  const { request, caller, era, params, meta } = exchange;
  if (name === '') return refused(invalidParams(`${nameField(kind)} must be a string.`));
  if (era === 'modern' && mirroredText(request.headers['mcp-name']) !== name) {
    return refused(headerMismatch('Mcp-Name'));
  }
  if (!resolved?.capability) return denied(kind, name, era);

  const given = kind === 'resource' ? undefined : params.get('arguments');
  const args = given === 'null' ? undefined : given;
  if (args !== undefined && !isObject(args)) {
    return refused(invalidParams('arguments must be an object.'));
  }
  const mirrored = mirroredParameters(exchange, resolved.capability, args);
  if (isRpcError(mirrored)) return refused(mirrored);

  const { server, headerValue } = resolved.served;
  if (!inFlight.hasRoom(server.id)) return refused(BUSY);
  const target = targetOf(server, headerValue);
  if (target === undefined) return refused(UNREADABLE);
  const { principal, gateway } = caller;
  const identity = { principal, audience: server.url, gateway: gateway.slug, kind, name };
  const identified = identityHeaders(tokens, server, identity);
  if (isRpcError(identified)) return refused(identified);

  const headers = { ...identified.headers, ...mirrored.headers, ...trace?.headers };
  const progress = progressOf(exchange);
  const call = { method, name: resolved.own, arguments: args, meta, headers, progress };
  return { resolved, target, call };
}

function progressOf({ meta, request, response }: Exchange): Call['progress'] {
  const token = meta?.get('progressToken');
  if (token === undefined || !isToken(token)) return undefined;
  if (!/text\/event-stream|\*\/\*/.test(request.headers.accept ?? '*/*')) return undefined;
  return { token, report: (params) => notify(response, 'notifications/progress', params) };
}

async function forward(needs: CallNeeds, asked: Asked, prepared: Prepared): Promise<Verdict> {
  const { exchange, kind } = asked;
  const { server } = prepared.resolved.served;
  const pending = needsConnection(server)
    ? callAsPerson(needs, asked, prepared)
    : needs.upstream.call(prepared.target, prepared.call);
  let stoppedBy: RpcError | undefined;
  function stop(error?: RpcError) {
    stoppedBy ??= error;
    pending.cancel();
  }
  const flight = { exchange, serverId: server.id, stop };
  needs.inFlight.add(flight);
  // In either era: streams cannot be resumed, so the answer could reach nobody.
  exchange.response.on('close', pending.cancel);
  if (exchange.response.destroyed) pending.cancel();
  const outcome = await pending.outcome;
  needs.inFlight.remove(flight);
  if (stoppedBy) return refused(stoppedBy, 'cancelled');
  return 'kind' in outcome ? verdictOn(outcome, kind, server.slug, exchange.era) : outcome;
}

function send({ response, id }: Exchange, { answer }: Verdict): number {
  if (answer === undefined) {
    openStream(response);
    response.end();
    return 0;
  }
  return isRpcError(answer)
    ? respondWithError(response, id, answer)
    : respond(response, id, answer.member, answer.json);
}

const ownNames = memoized(({ name }: ServedCapability) => recordedName(name));

function recordOf(
  { exchange, kind, name, resolved, trace }: Asked,
  { outcome, reason }: Verdict,
  id: string,
  time: number,
  latencyMs: number,
  responseBytes: number,
): CallRecord {
  const { principal, credentialId, gateway } = exchange.caller;
  const server = resolved?.served.server;
  const capability = resolved?.capability;
  return {
    id,
    at: new Date(time).toISOString(),
    callerType: principal.type,
    callerId: principal.id,
    credentialId,
    gatewayId: gateway.id,
    gateway: gateway.slug,
    gatewayTeam: gateway.team ?? null,
    serverId: server?.id ?? null,
    server: server?.slug ?? null,
    serverTeam: server?.team ?? null,
    kind: capability?.kind ?? kind,
    name: recordedName(name),
    capability: capability ? ownNames(capability) : null,
    fingerprint: capability?.fingerprint ?? null,
    outcome,
    reason: reason ?? null,
    latencyMs,
    requestBytes: exchange.requestBytes,
    responseBytes,
    traceId: trace ? recordedName(trace.id) : null,
  };
}
