import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { canonical } from '../canonical.js';
import { META_KEYS } from '../gateway/revisions.js';
import { members, type RawJson } from '../json/raw-json.js';

/** Nearly every call repeats its server's last `serverInfo`, so digests are kept by its text. */
const digests = new LRUCache<RawJson, string>({
  maxSize: 2 * 1024 * 1024,
  sizeCalculation: (digest, text) => digest.length + text.length,
});

/**
 * A digest of the `serverInfo` in a result: that of `initialize` or, from 2026-07-28, any result.
 * The order of keys and white space make no difference. A result without one has no digest.
 */
export function serverInfoDigest(result: ReadonlyMap<string, RawJson> | undefined) {
  const info =
    members(result?.get('_meta'))?.get(META_KEYS.serverInfo) ?? result?.get('serverInfo');
  if (info === undefined) return undefined;
  const known = digests.get(info);
  if (known) return known;
  const digest = hash('sha256', canonical(JSON.parse(info)));
  // The key is a copy, since a slice would keep the whole answer in memory.
  digests.set(Buffer.from(info).toString(), digest);
  return digest;
}
