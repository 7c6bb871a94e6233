import type { Claimed } from '../../domain/sign-in/claims.js';

/** What the browser must bring back for the provider's answer to count. */
export interface OidcAttempt {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** Both methods reject with a `Refusal` that says what to do. */
export interface OidcProvider {
  begin(): Promise<{ url: string; attempt: OidcAttempt }>;
  finish(answer: URLSearchParams, attempt: OidcAttempt): Promise<Claimed>;
}

export interface OidcIdentity {
  readonly person: string;
  /** The teams that the person is in because of their groups, and not by anybody's decision. */
  readonly mappedTeams: readonly string[];
}

export interface OidcIdentities {
  find(issuer: string, subject: string): Promise<OidcIdentity | undefined>;
  /** Does nothing if the subject, or the person, is already bound at that issuer. */
  bind(issuer: string, subject: string, person: string): Promise<void>;
  /** Those of `people` who are bound at that issuer. */
  boundAmong(issuer: string, people: readonly string[]): Promise<string[]>;
  setMappedTeams(issuer: string, person: string, teams: readonly string[]): Promise<void>;
  /** Gives the identities that those people had. */
  forget(people: readonly string[]): Promise<OidcIdentity[]>;
}
