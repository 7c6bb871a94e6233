import type { Session, SessionLimits } from '../../domain/sign-in/session.js';

/** Browser sessions, by the digest of their cookie. */
export interface SessionStore {
  /** Keeps the person's `keep` most recently used sessions, this one among them. */
  add(digest: string, session: Session, keep: number): Promise<void>;
  find(digest: string): Promise<Session | undefined>;
  /** The sessions of `people`, ended ones included. */
  of(people: readonly string[]): Promise<Session[]>;
  touch(digest: string, now: number): Promise<void>;
  remove(session: Session): Promise<void>;
  removeOf(person: string): Promise<void>;
  removeExpired(limits: SessionLimits, now: number): Promise<void>;
}
