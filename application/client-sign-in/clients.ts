import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { credentialDigest } from '../../domain/access/credential.js';
import {
  isDocumentId,
  MAX_METADATA_BYTES,
  readDocument,
  readRegistration,
  requireDocumentAddress,
  type Client,
} from '../../domain/client-sign-in/client.js';
import { oauthError } from '../../domain/client-sign-in/oauth-error.js';
import { RATE_WINDOW_MS } from '../../domain/gateway/rate-limit.js';
import { Refusal } from '../../domain/refusal.js';
import { DAY_MS } from '../../domain/time.js';
import type { ClientStore } from '../ports/client-sign-in.js';
import { OutboundError, type GuardedFetch } from '../ports/outbound.js';
import { randomSecret } from '../random-secret.js';

/** Anybody may register. At this rate, a flood takes half an hour to push a registration out. */
export const REGISTRATIONS_PER_MINUTE = 300;
const CLIENT_SECRET_PREFIX = 'mlc_';
const MAX_UNUSED_CLIENTS = 10_000;
/** An allowed client is kept for longer than any grant can last. */
const KEEP_ALLOWED_MS = 400 * DAY_MS;

export type Clients = ReturnType<typeof createClients>;

const unknownClient = () =>
  oauthError(
    'invalid_client',
    'The client is not registered here, or its secret is wrong. Remove the gateway from the ' +
      'client, and add it again.',
  );

export function createClients(store: ClientStore, fetch: GuardedFetch, allowHttp: boolean) {
  const fromDocument = createDocumentReader(fetch, allowHttp);
  let minute = { endsAt: 0, used: 0 };

  function requireAllowance() {
    const now = performance.now();
    if (now >= minute.endsAt) minute = { endsAt: now + RATE_WINDOW_MS, used: 0 };
    if (minute.used++ < REGISTRATIONS_PER_MINUTE) return;
    const retryAfterSeconds = Math.ceil((minute.endsAt - now) / 1000);
    const message = `Too many clients are registering. Try again in ${retryAfterSeconds} s.`;
    throw new Refusal('rate_limited', 'too_many_requests', message, { retryAfterSeconds });
  }

  async function registered(id: string) {
    const client = z.uuid().safeParse(id).success ? await store.find(id) : undefined;
    if (client === undefined) throw unknownClient();
    return client;
  }

  return {
    async register(json: unknown) {
      const { authMethod, ...described } = readRegistration(json);
      requireAllowance();
      const secret = authMethod === 'none' ? undefined : randomSecret(CLIENT_SECRET_PREFIX);
      const client = { ...described, id: randomUUID() };
      const secretDigest = secret === undefined ? null : credentialDigest(secret);
      await store.add({ ...client, secretDigest }, MAX_UNUSED_CLIENTS);
      return { client, authMethod, secret };
    },

    find: (id: string): Promise<Client> => (isDocumentId(id) ? fromDocument(id) : registered(id)),

    /** Fetches nothing, so a stranger can never make this installation send a request. */
    async authenticate(id: string, secret: string | undefined): Promise<void> {
      if (isDocumentId(id)) return;
      const { secretDigest } = await registered(id);
      if (secretDigest !== null && secretDigest !== credentialDigest(secret ?? '')) {
        throw unknownClient();
      }
    },

    async keep({ id }: Client) {
      if (!isDocumentId(id)) await store.markAllowed(id, Date.now());
    },

    removeAbandoned: () => store.removeAllowedBefore(Date.now() - KEEP_ALLOWED_MS),
  };
}

const TIMEOUT_MS = 5000;
const MAX_CACHED = 500;
const CACHE_SECONDS = { default: 300, max: 3600 } as const;

function cacheSeconds({ headers }: Response) {
  const control = headers.get('cache-control') ?? '';
  if (/no-store|no-cache/i.test(control)) return 0;
  const maxAge = /\bmax-age=(\d+)/i.exec(control)?.[1] ?? CACHE_SECONDS.default;
  return Math.min(Number(maxAge), CACHE_SECONDS.max);
}

/** Gives the client whose id is the address of its metadata document. Failures are never cached. */
export function createDocumentReader(fetch: GuardedFetch, allowHttp: boolean) {
  const cache = new LRUCache<string, Client>({ max: MAX_CACHED, ttl: CACHE_SECONDS.max * 1000 });
  return async (id: string): Promise<Client> => {
    requireDocumentAddress(id, allowHttp);
    const cached = cache.get(id);
    if (cached) return cached;
    const unreadable = (why: string) =>
      oauthError('invalid_client', `The client's description at ${id} can't be read. ${why}`);
    const response = await fetch(id, {
      headers: { accept: 'application/json' },
      timeoutMs: TIMEOUT_MS,
      maxBytes: MAX_METADATA_BYTES,
    }).catch((error: unknown) => {
      throw error instanceof OutboundError ? unreadable(error.message) : error;
    });
    if (response.status !== 200) throw unreadable(`It answered with HTTP ${response.status}.`);
    const json = await response.json().catch(() => Promise.reject(unreadable('It is not JSON.')));
    const client = readDocument(id, json);
    const seconds = cacheSeconds(response);
    if (seconds > 0) cache.set(id, client, { ttl: seconds * 1000 });
    return client;
  };
}
