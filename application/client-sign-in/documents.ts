import { LRUCache } from 'lru-cache';
import {
  MAX_METADATA_BYTES,
  readDocument,
  requireDocumentAddress,
  type Client,
} from '../../domain/client-sign-in/client.js';
import { oauthError } from '../../domain/client-sign-in/oauth-error.js';
import { OutboundError, type GuardedFetch } from '../ports/outbound.js';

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
