import { setTimeout as sleep } from 'node:timers/promises';
import type { Failure } from '../../domain/health/failure.js';
import {
  CONSENT_LIFETIME_MS,
  isDue,
  isExpired,
  isUsable,
  tokensFrom,
  type Tokens,
  type Usable,
} from '../../domain/oauth/connection.js';
import { consentDigest, type Terms } from '../../domain/oauth/terms.js';
import { PROVIDER_HEADER, PROVIDER_TOKEN_HEADER } from '../../domain/server/header-rules.js';
import type { AuthorizationServers } from '../ports/authorization-servers.js';
import type { ConnectionStore, ConsentStore } from '../ports/connections.js';
import type { Target } from '../ports/upstream.js';
import { randomSecret } from '../random-secret.js';

/** The lock far outlasts a token request, so it lapses only if its holder has died. */
const LOCK_MS = 30_000;
const STORING = { tries: 6, stepMs: 200 } as const;
const WAIT = { stepMs: 50, atMostMs: 12_000 } as const;

/** Why a person has no token: they must consent, or a `failure` left their connection as it was. */
export interface NoToken {
  readonly connection?: undefined;
  readonly failure?: Failure;
}

type Held = { readonly connection: Usable } | NoToken;

const STILL_LOCKED: NoToken = {
  failure: { code: 'timeout', message: 'Another request is still refreshing the token.' },
};

/** A 401 that cuts off a resumed answer comes after the call has run, and so does not count. */
const isTokenRefused = ({ httpStatus, failure }: { httpStatus?: unknown; failure?: Failure }) =>
  httpStatus === 401 && failure?.code === 'credentials_refused';

export type PersonalTokens = ReturnType<typeof createPersonalTokens>;

/** Hands out people's access tokens, and refreshes each once however many replicas ask. */
export function createPersonalTokens(store: ConnectionStore, servers: AuthorizationServers) {
  const refreshing = new Map<string, Promise<Held>>();

  async function find(terms: Terms, person: string): Promise<Held> {
    const connection = await store.find(terms.serverId, person);
    return isUsable(connection, terms, Date.now()) ? { connection } : {};
  }

  /** Stores rotated tokens, with retries: they are the only ones that still work. */
  async function keep(stale: Usable, tokens: Tokens) {
    for (let tries = 1; ; tries++) {
      try {
        return await store.renew(stale, tokens);
      } catch (error) {
        if (tries === STORING.tries) throw error;
        await sleep(tries * STORING.stepMs);
      }
    }
  }

  async function refreshLocked(terms: Terms, stale: Usable, refreshToken: string): Promise<Held> {
    const askedAt = Date.now();
    const issued = await servers.refresh(terms, { ...stale.tokens, refreshToken });
    if ('failure' in issued) {
      await (issued.isInvalidGrant ? store.drop(stale) : store.unlock(stale));
      return issued.isInvalidGrant ? find(terms, stale.person) : { failure: issued.failure };
    }
    const tokens = tokensFrom(issued, askedAt, stale.tokens);
    if (await keep(stale, tokens)) {
      return { connection: { ...stale, tokens, version: stale.version + 1 } };
    }
    const replacement = await find(terms, stale.person);
    // The connection was revoked during the refresh, and the new tokens must not outlive it.
    if (!replacement.connection) await (await servers.revoker(terms))(tokens);
    return replacement;
  }

  async function refreshOrWait(terms: Terms, stale: Usable, refreshToken: string): Promise<Held> {
    const until = performance.now() + WAIT.atMostMs;
    for (; performance.now() < until; await sleep(WAIT.stepMs)) {
      if (await store.lock(stale, LOCK_MS)) return refreshLocked(terms, stale, refreshToken);
      const held = await find(terms, stale.person);
      if (held.connection?.id !== stale.id || held.connection.version > stale.version) return held;
    }
    return STILL_LOCKED;
  }

  async function refresh(terms: Terms, stale: Usable): Promise<Held> {
    const { refreshToken } = stale.tokens;
    if (refreshToken === undefined) return {};
    const key = `${stale.id}:${stale.version}`;
    let running = refreshing.get(key);
    if (running === undefined) {
      running = refreshOrWait(terms, stale, refreshToken).finally(() => refreshing.delete(key));
      refreshing.set(key, running);
    }
    return running;
  }

  async function current(terms: Terms, person: string): Promise<Held> {
    const held = await find(terms, person);
    const tokens = held.connection?.tokens;
    if (!held.connection || !tokens?.refreshToken || !isDue(tokens, Date.now())) return held;
    const renewed = await refresh(terms, held.connection);
    const isOutage = !renewed.connection && renewed.failure !== undefined;
    return isOutage && !isExpired(tokens, Date.now()) ? held : renewed;
  }

  return {
    /** The person's connection, if it can be used. Nothing is refreshed. */
    connectionOf: async (terms: Terms, person: string) => (await find(terms, person)).connection,

    /** Runs `exchange` with the person's token. A 401 gets one refresh and one retry. */
    async use<Outcome extends object>(
      terms: Terms,
      person: string,
      exchange: (connection: Usable) => Promise<Outcome>,
    ): Promise<{ readonly connection: Usable; readonly outcome: Outcome } | NoToken> {
      const held = await current(terms, person);
      if (!held.connection) return held;
      const outcome = await exchange(held.connection);
      if (!isTokenRefused(outcome)) return { ...held, outcome };
      const renewed = await refresh(terms, held.connection);
      if (!renewed.connection) return renewed;
      return { ...renewed, outcome: await exchange(renewed.connection) };
    },

    /** A rotated refresh token that is not stored is a lost connection, so shutdown waits. */
    close: () => Promise.allSettled(refreshing.values()),
  };
}

export const CONSENT_PATH = '/connect';

/** All that acting as a person takes. None of it touches the event store. */
export interface Connections {
  readonly appUrl: string;
  readonly store: ConnectionStore;
  readonly consents: ConsentStore;
  readonly tokens: PersonalTokens;
  readonly authorizationServers: AuthorizationServers;
  /** Takes `secrets` out of a text, however they are escaped in it. */
  readonly redactor: (secrets: readonly string[]) => (text: string) => string;
}

/** Makes a consent link. With `driftWatch`, whoever follows it becomes the server's reader. */
export async function consentLink(
  { appUrl, consents }: Connections,
  terms: Terms,
  person: string,
  driftWatch: boolean | null = null,
) {
  const link = randomSecret();
  const expiresAt = Date.now() + CONSENT_LIFETIME_MS;
  const { serverId } = terms;
  await consents.addLink(link, {
    person,
    serverId,
    terms: consentDigest(terms),
    driftWatch,
    expiresAt,
  });
  return { url: `${appUrl}${CONSENT_PATH}/${link}`, expiresAt: new Date(expiresAt).toISOString() };
}

export const secretsIn = ({ accessToken, refreshToken }: Tokens) =>
  refreshToken === undefined ? [accessToken] : [accessToken, refreshToken];

/** `target`, reached with a person's token. */
export function targetAs(target: Target, { provider }: Terms, tokens: Tokens): Target {
  const { accessToken } = tokens;
  const carried: Target['headers'] =
    provider === undefined
      ? { authorization: `Bearer ${accessToken}` }
      : { [PROVIDER_HEADER]: provider, [PROVIDER_TOKEN_HEADER]: accessToken };
  const secrets = [...target.secrets, ...secretsIn(tokens)];
  return { ...target, headers: { ...target.headers, ...carried }, secrets };
}
