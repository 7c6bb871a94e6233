import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { canonical } from '../canonical.js';
import { META_KEYS } from '../gateway/revisions.js';
import { members, type RawJson } from '../json/raw-json.js';

/** A longer `serverInfo` is hashed as it came, since putting its keys in order would hold up calls. */
const MAX_ORDERED_LENGTH = 32 * 1024;

/** Nearly every call repeats its server's last `serverInfo`, so digests are kept by its text. */
const digests = new LRUCache<RawJson, string>({
  maxSize: 2 * 1024 * 1024,
  sizeCalculation: (digest, text) => digest.length + text.length,
});

/**
 * A digest of the `serverInfo` in a result: that of `initialize` or, from 2026-07-28, any result.
 * In a short one, the order of keys and white space make no difference. A result without one has no
 * digest.
 */
export function serverInfoDigest(result: ReadonlyMap<string, RawJson> | undefined) {
  const info =
    members(result?.get('_meta'))?.get(META_KEYS.serverInfo) ?? result?.get('serverInfo');
  if (info === undefined) return undefined;
  if (info.length > MAX_ORDERED_LENGTH) return hash('sha256', info);
  const known = digests.get(info);
  if (known) return known;
  const digest = hash('sha256', canonical(JSON.parse(info)));
  // The key is a copy, since a slice would keep the whole answer in memory.
  digests.set(Buffer.from(info).toString(), digest);
  return digest;
}
