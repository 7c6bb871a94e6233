import type { Link } from '../../domain/sign-in/link.js';

/** Sign-in links that have not been used, by the digest of their secret. */
export interface LinkStore {
  /** Replaces the earlier link that an admin made for the same person. */
  add(digest: string, link: Link): Promise<void>;
  find(digest: string): Promise<Link | undefined>;
  /**
   * Spends a link, and with one that a start printed, all such. Only one of the callers who spend
   * the same link gets true.
   */
  take(digest: string): Promise<boolean>;
  /** Removes the links for `person`, and those that they made. */
  removeOf(person: string): Promise<void>;
  removeExpired(now: number): Promise<void>;
}
