import type { CapabilityRef } from '../../domain/capability/capability.js';
import { lookOutFor, type Sighting } from '../../domain/capability/listing.js';
import type { Failure } from '../../domain/health/failure.js';
import { isExpectedChallenge, withoutCredentials } from '../../domain/oauth/challenge.js';
import { LAPSES, mayRead, type Lapse } from '../../domain/oauth/reader.js';
import type { OAuthAuth } from '../../domain/oauth/settings.js';
import { termsOf, UNUSABLE_PROVIDER } from '../../domain/oauth/terms.js';
import { keysIn } from '../../domain/server/header-rules.js';
import type { Server } from '../../domain/server/server.js';
import { targetAs } from '../oauth/connections.js';
import type { Outcome, Target } from '../ports/upstream.js';
import type { ReadServices, Services } from '../services.js';
import { headerValueOf, targetOf, UNREADABLE_HEADER } from './target.js';

const OTHER_CHALLENGE: Failure = {
  code: 'credentials_refused',
  message:
    'The server asks for a sign-in other than the one that was discovered. Save its authentication again.',
};

const echoed = ({ auth }: Server): Failure => ({
  code: 'unexpected_response',
  message: `The server put the ${auth.mode === 'oauth' ? "reader's token" : 'header value'} into what it lists, so that was not recorded.`,
});

export const lapsed = (lapse: Lapse): Failure => ({
  code: 'credentials_refused',
  message: LAPSES[lapse],
});

const notTried = (failure: Failure) => ({ ok: false, latencyMs: 0, failure }) as const;

/** Why an OAuth server cannot be read just now, if so. */
export async function readerLapse(
  services: ReadServices,
  server: Server,
): Promise<Lapse | undefined> {
  const access = services.authority.latest();
  const { reader } = server;
  if (reader === undefined) return 'not_authorized';
  if (!mayRead(access, reader.person, server)) return 'role_lapsed';
  const terms = termsOf(server, access.providers);
  const connection =
    terms && (await services.connections.tokens.connectionOf(terms, reader.person));
  return connection ? undefined : 'connection_lapsed';
}

type Exchange<Value> = (target: Target) => Promise<Outcome<Value>>;

async function anonymously<Value>(
  { secrets }: Services,
  server: Server,
  exchange: Exchange<Value>,
): Promise<Outcome<Value>> {
  const target = targetOf(server, await headerValueOf(secrets, server));
  if (target === undefined) return notTried(UNREADABLE_HEADER);
  const outcome = await exchange(target);
  if (outcome.ok || server.auth.mode !== 'none') return outcome;
  return { ...outcome, failure: withoutCredentials(outcome.failure, outcome.wwwAuthenticate) };
}

/** Runs one exchange of the registry's own: with an OAuth server, as its reader. */
export function contactServer<Value>(
  services: Services,
  server: Server,
  exchange: Exchange<Value>,
) {
  if (server.auth.mode !== 'oauth') return anonymously(services, server, exchange);
  return anonymously<Value>(services, server, async (target) => {
    const terms = termsOf(server, services.authority.latest().providers);
    if (terms === undefined) return notTried(UNUSABLE_PROVIDER);
    const lapse = await readerLapse(services, server);
    if (lapse || !server.reader) return notTried(lapsed(lapse ?? 'not_authorized'));
    const used = await services.connections.tokens.use(terms, server.reader.person, ({ tokens }) =>
      exchange(targetAs(target, terms, tokens)),
    );
    return used.connection ? used.outcome : notTried(used.failure ?? lapsed('connection_lapsed'));
  });
}

/**
 * Reads a server. If that fails, `seen` is what it did show of the `wanted` capabilities. What is
 * read goes into the log for good, and on to other people, so no text that holds a secret is given.
 */
export async function readServer(
  services: Services,
  server: Server,
  wanted: readonly CapabilityRef[],
) {
  const lookout = lookOutFor(wanted);
  const { secrets, echoes } = lookout;
  const isEcho = ({ fingerprint = '' }: Sighting) => echoes.has(fingerprint);
  const known = services.snapshot.current().catalog.get(server.id)?.capabilities ?? [];
  const knownBytes = known.reduce((sum, { text }) => sum + text.bytes.length, 0);
  let outcome = await contactServer(services, server, (target) => {
    const isToken = server.auth.mode === 'oauth';
    secrets.push(...(isToken ? target.secrets : target.secrets.flatMap(keysIn)));
    return services.upstream.read(target, lookout, knownBytes);
  });
  if (outcome.ok && outcome.value.definitions.some(isEcho)) {
    const { latencyMs, httpStatus } = outcome;
    outcome = { ok: false, failure: echoed(server), latencyMs, httpStatus };
  }
  const seen = lookout.seen.map((each) => (isEcho(each) ? { ...each, text: undefined } : each));
  // A version is known once all that is approved has been compared with it, even if a list failed.
  const isCompared = outcome.ok || seen.length === wanted.length;
  return { outcome, seen, serverInfo: isCompared ? lookout.serverInfo : undefined };
}

/** A check with nobody's token. The server's own challenge shows that it is there. */
export const checkWithoutSignIn = (
  services: Services,
  server: Server,
  { challengeUrl }: OAuthAuth,
) =>
  anonymously(services, server, async (target): Promise<Outcome<number>> => {
    const outcome = await services.upstream.tryInitialize(target);
    if (outcome.ok || outcome.httpStatus !== 401) return outcome;
    return isExpectedChallenge(outcome.wwwAuthenticate, challengeUrl)
      ? { ok: true, value: 401, latencyMs: outcome.latencyMs, httpStatus: 401 }
      : { ...outcome, failure: OTHER_CHALLENGE };
  });
