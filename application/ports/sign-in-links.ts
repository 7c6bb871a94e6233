import type { Link } from '../../domain/sign-in/link.js';

/** Sign-in links that have not been used, by the digest of their secret. */
export interface LinkStore {
  /** Replaces the earlier link that an admin made for the same person. */
  add(digest: string, link: Link): Promise<void>;
  find(digest: string): Promise<Link | undefined>;
  /** Of any number who take the same link, one gets true. */
  take(digest: string): Promise<boolean>;
  removeExpired(now: number): Promise<void>;
}
