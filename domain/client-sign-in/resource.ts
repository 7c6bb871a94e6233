import { MAX_SLUG_LENGTH } from '../slug.js';
import { oauthError } from './oauth-error.js';

/** The only scope. What a token opens is decided by its gateway. */
export const SCOPE = 'mcp';
export const RESOURCE_METADATA_PATH = '/.well-known/oauth-protected-resource';

export const isSlugLike = (text: string) =>
  text.length <= MAX_SLUG_LENGTH && /^[a-z\d-]+$/.test(text);

/** The slug in a gateway's address. The scheme and the host may be in any letter case. */
export function slugOfResource(resource: string, appUrl: string): string {
  const prefix = `${appUrl}/mcp/`;
  const href = URL.parse(resource)?.href;
  const slug = href?.startsWith(prefix) ? href.slice(prefix.length).replace(/\/$/, '') : '';
  if (isSlugLike(slug)) return slug;
  throw oauthError('invalid_target', `The resource must be a gateway's address: ${prefix}<slug>.`);
}
