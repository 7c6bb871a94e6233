import type { Connection, Tokens, Usable } from '../../domain/oauth/connection.js';

export type ConnectionKey = Pick<Connection, 'id' | 'serverId' | 'person' | 'binding'>;

/** People's connections, with their tokens encrypted. A person has one for each server. */
export interface ConnectionStore {
  find(serverId: string, person: string): Promise<Connection | undefined>;
  of(person: string): Promise<Connection[]>;
  count(serverId: string, binding: string): Promise<number>;
  /** A page of all connections, by id. */
  keys(after: string, limit: number): Promise<ConnectionKey[]>;
  /** Replaces any that the person has for the server. */
  save(connection: Usable): Promise<void>;
  remove(ids: readonly string[]): Promise<Connection[]>;
  removeUnder(serverId: string, binding: string): Promise<Connection[]>;

  /**
   * Locks the row for a refresh, if it is still at that version and nobody else holds it. The lock
   * is a mark in the row that lapses after `ms`, so holding it occupies no database connection.
   */
  lock(connection: Connection, ms: number): Promise<boolean>;
  unlock(connection: Connection): Promise<void>;
  /** Stores the next version and unlocks. False if the connection has gone meanwhile. */
  renew(connection: Connection, tokens: Tokens): Promise<boolean>;
  /** Removes it, unless it has been renewed meanwhile. */
  drop(connection: Connection): Promise<void>;
}

/** A person's consent on its way: first behind a link, then behind the `state` of a sign-in. */
export interface Consent {
  readonly person: string;
  readonly serverId: string;
  /** The `consentDigest` of what they are asked. */
  readonly terms: string;
  /** Set when they are to become the server's reader: whether they agree to drift watch. */
  readonly driftWatch: boolean | null;
  readonly expiresAt: number;
}

export interface SignInUnderWay extends Consent {
  readonly session: string;
  /** The PKCE verifier. Absent when it cannot be decrypted. */
  readonly verifier: string | undefined;
}

/** Links and states are kept by their digests. */
export interface ConsentStore {
  addLink(link: string, consent: Consent): Promise<void>;
  findLink(link: string): Promise<Consent | undefined>;
  /** Uses up a link, which turns into `state`. False if it has been used. */
  begin(
    link: string,
    state: string,
    signIn: { session: string; verifier: string; expiresAt: number },
  ): Promise<boolean>;
  findState(state: string): Promise<SignInUnderWay | undefined>;
  /** Uses up a state. False if it has been used. */
  end(state: string): Promise<boolean>;
  removeOf(person: string): Promise<void>;
  removeExpired(now: number): Promise<void>;
}

/** Counts a person's detections, over all replicas. Gives the count and what is left of the minute. */
export type CountDetection = (person: string) => Promise<{ count: number; secondsLeft: number }>;
