import type { Link } from '../../domain/sign-in/link.js';

/** Sign-in links that have not been used, by the digest of their secret. */
export interface LinkStore {
  /** Replaces the earlier link that an admin made for the same person. */
  add(digest: string, link: Link): Promise<void>;
  find(digest: string): Promise<Link | undefined>;
  /** Spends a link. Only one of the callers who spend the same link gets true. */
  take(digest: string): Promise<boolean>;
  removeExpired(now: number): Promise<void>;
}
