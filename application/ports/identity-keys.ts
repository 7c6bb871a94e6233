export interface PublicJwk {
  readonly kty: 'EC';
  readonly crv: 'P-256';
  readonly x: string;
  readonly y: string;
  readonly kid: string;
  readonly alg: 'ES256';
  readonly use: 'sig';
}

export interface IdentityKey {
  /** Counts up from 1. */
  readonly generation: number;
  readonly publicJwk: PublicJwk;
  /** Whom the private key is sealed for. */
  readonly owner: string;
  readonly sealedPrivateKey: string;
  readonly signsFrom: number;
}

/** The keys that sign identity tokens. */
export interface IdentityKeys {
  /** Gives the keys in the order in which they sign. */
  load(): Promise<IdentityKey[]>;
  /** Does nothing if the generation exists: of replicas that rotate at once, one wins. */
  add(key: IdentityKey): Promise<void>;
  remove(generation: number): Promise<void>;
}
