import { setTimeout as sleep } from 'node:timers/promises';
import {
  consentLink,
  secretsIn,
  targetAs,
  type Connections,
} from '../../application/oauth/connections.js';
import type { Log } from '../../application/ports/log.js';
import type { LiveSnapshot, Snapshot } from '../../application/ports/snapshot.js';
import type { CallOutcome, Upstream } from '../../application/ports/upstream.js';
import type { Failure } from '../../domain/health/failure.js';
import { mapStrings, type RawJson } from '../../domain/json/raw-json.js';
import { bearerChallenge } from '../../domain/oauth/challenge.js';
import { mayStepUp, type Usable } from '../../domain/oauth/connection.js';
import { termsOf, UNUSABLE_PROVIDER, type Terms } from '../../domain/oauth/terms.js';
import { STALE } from './admission.js';
import type { Asked, Prepared } from './call.js';
import { answerToLink, askForConsent, DECLINED } from './consent.js';
import { quoted, refusal, unavailable } from './errors.js';
import { resolve, type Resolved } from './offers.js';
import { denied, refused, type Verdict } from './verdict.js';

/** A client that has opened the link retries at once. Most give up on a request after a minute. */
const CONSENT_WAIT = { stepMs: 250, atMostMs: 45_000 } as const;

const NOT_A_PERSON = refusal(
  200,
  'person_required',
  "This server needs each caller's own sign-in, so a service account can't call it.",
);
const NO_PROVIDER = refusal(200, UNUSABLE_PROVIDER.code, UNUSABLE_PROVIDER.message);
const NO_TOKENS = unavailable('connections_unavailable', 'Connections cannot be read just now.');
const CANCELLED = { kind: 'cancelled', latencyMs: 0 } as const;

export interface PersonalCallNeeds {
  readonly upstream: Upstream;
  readonly connections: Connections;
  readonly snapshot: LiveSnapshot;
  readonly log: Log;
}

type Ending = CallOutcome | Verdict;

/** Getting a token takes time, and a withdrawal made meanwhile must hold. */
function isStillServed(
  snapshot: Snapshot,
  { exchange, kind, name }: Asked,
  was: Resolved,
  terms: Terms,
) {
  const gateway = snapshot.access.gateways.get(exchange.caller.gateway.slug);
  const now = gateway && resolve(snapshot, gateway, kind, name);
  return (
    now?.capability?.fingerprint === was.capability?.fingerprint &&
    now?.served.server.id === terms.serverId &&
    termsOf(now.served.server, snapshot.access.providers)?.binding === terms.binding
  );
}

/** Whatever the server echoes, a person's tokens reach neither the client nor the model. */
async function sendWith(
  { upstream, connections }: PersonalCallNeeds,
  { target, call }: Prepared,
  terms: Terms,
  { tokens }: Usable,
  signal: AbortSignal,
): Promise<CallOutcome> {
  const redact = connections.redactor(secretsIn(tokens));
  const clean = (json: RawJson) => mapStrings(json, redact);
  const { progress: asked } = call;
  const progress = asked && { ...asked, report: (params: RawJson) => asked.report(clean(params)) };
  const pending = upstream.call(targetAs(target, terms, tokens), { ...call, progress });
  signal.addEventListener('abort', pending.cancel);
  const outcome = await pending.outcome;
  if (outcome.kind === 'result') return { ...outcome, result: clean(outcome.result) };
  if (outcome.kind !== 'failed') return outcome;
  return { ...outcome, wwwAuthenticate: redact(outcome.wwwAuthenticate ?? '') };
}

async function awaitConsent(hasConsented: () => Promise<boolean>, signal: AbortSignal) {
  const until = Date.now() + CONSENT_WAIT.atMostMs;
  while (!signal.aborted && Date.now() < until && !(await hasConsented())) {
    await sleep(CONSENT_WAIT.stepMs);
  }
}

/** The failure's own message may name internal hosts, which are not the caller's to know. */
function notRenewed(slug: string, { code }: Failure) {
  const lasts = code === 'credentials_refused' || code === 'settings_problem';
  const advice = lasts ? "An editor must check the server's OAuth client." : 'Try again.';
  const message = `Your sign-in to "${slug}" could not be renewed. ${advice}`;
  return refused(refusal(200, 'token_refresh_failed', message), 'failed');
}

/** Scopes are reviewed, so a server cannot widen them by asking. */
function lacksScope(slug: string, scopes: readonly string[]) {
  const wanted = scopes.length > 0 ? `the scopes ${quoted(scopes.join(' '))}` : 'more scopes';
  const message = `"${slug}" wants ${wanted} for this call. An editor can add scopes to the server.`;
  return refused(refusal(200, 'insufficient_scope', message));
}

async function run(
  needs: PersonalCallNeeds,
  asked: Asked,
  prepared: Prepared,
  signal: AbortSignal,
) {
  const { connections } = needs;
  const { exchange } = asked;
  const { principal, snapshot } = exchange.caller;
  const { server } = prepared.resolved.served;
  if (principal.type !== 'user') return refused(NOT_A_PERSON);
  const terms = termsOf(server, snapshot.access.providers);
  if (terms === undefined) return refused(NO_PROVIDER);

  const connectionId = async () => (await connections.tokens.connectionOf(terms, principal.id))?.id;
  const { action, replaces } = answerToLink(exchange);
  if (action === 'accept') {
    await awaitConsent(async () => ((await connectionId()) ?? replaces) !== replaces, signal);
  } else if (action !== undefined) return DECLINED;
  const used = await connections.tokens.use<Ending>(terms, principal.id, async (connection) => {
    if (signal.aborted) return CANCELLED;
    if (!needs.snapshot.isFresh()) return refused(STALE);
    return isStillServed(needs.snapshot.current(), asked, prepared.resolved, terms)
      ? sendWith(needs, prepared, terms, connection, signal)
      : denied(asked.kind, asked.name, exchange.era);
  });
  if (signal.aborted) return CANCELLED;

  if (used.connection) {
    const { outcome } = used;
    const isForbidden = 'failure' in outcome && outcome.httpStatus === 403;
    const challenge = isForbidden ? bearerChallenge(outcome.wwwAuthenticate) : undefined;
    if (challenge?.error !== 'insufficient_scope') return outcome;
    if (!mayStepUp(used.connection, terms, challenge)) {
      return lacksScope(server.slug, challenge.scopes);
    }
  } else if (used.failure) {
    needs.log.warn({ server: server.slug, failure: used.failure }, 'A token was not refreshed');
    return notRenewed(server.slug, used.failure);
  }
  const { url } = await consentLink(connections, terms, principal.id);
  return askForConsent(exchange, server.slug, url, await connectionId());
}

/** Makes a call that carries the caller's own token, or asks for their consent. Never rejects. */
export function callAsPerson(needs: PersonalCallNeeds, asked: Asked, prepared: Prepared) {
  const stopping = new AbortController();
  const outcome: Promise<Ending> = run(needs, asked, prepared, stopping.signal).catch(
    (err: unknown) => {
      needs.log.error({ err }, "A person's connection could not be used");
      return refused(NO_TOKENS, 'failed');
    },
  );
  return { outcome, cancel: () => stopping.abort() };
}
