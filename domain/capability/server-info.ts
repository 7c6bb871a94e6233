import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import { META_KEYS } from '../gateway/revisions.js';
import { members, type RawJson } from '../json/raw-json.js';

/**
 * A digest of the `serverInfo` in a result: that of `initialize` or, from 2026-07-28, any result.
 * The order of keys and white space make no difference. Nothing if the result has none.
 */
export function serverInfoDigest(result: RawJson | undefined): string | undefined {
  const fields = members(result);
  const info =
    members(fields?.get('_meta'))?.get(META_KEYS.serverInfo) ?? fields?.get('serverInfo');
  return info && hash('sha256', canonical(JSON.parse(info)));
}
