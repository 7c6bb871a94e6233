import type { Consent } from '../../domain/client-sign-in/authorization.js';
import type { Client } from '../../domain/client-sign-in/client.js';
import type { Chain } from '../../domain/client-sign-in/rotation.js';

export interface RegisteredClient extends Client {
  readonly secretDigest: string | null;
}

export interface ClientStore {
  /** Keeps the newest `keep` of the clients that nobody has allowed yet. */
  add(client: RegisteredClient, keep: number): Promise<void>;
  find(id: string): Promise<RegisteredClient | undefined>;
  markAllowed(id: string, now: number): Promise<void>;
  removeAllowedBefore(time: number): Promise<void>;
}

/** Codes, by their digest, and refresh tokens, by their grant's id. */
export interface GrantStore {
  addCode(digest: string, consent: Consent): Promise<void>;
  findCode(digest: string): Promise<Consent | undefined>;
  /** Spends a code, which can still be found afterwards. Only its first spender gets true. */
  spendCode(digest: string): Promise<boolean>;
  addChain(grant: string, chain: Chain, expiresAt: number): Promise<void>;
  findChain(grant: string): Promise<Chain | undefined>;
  /** False if the chain is no longer `from`. */
  advanceChain(grant: string, from: Chain, to: Chain): Promise<boolean>;
  removeExpired(now: number): Promise<void>;
}
