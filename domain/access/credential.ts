import { hash } from 'node:crypto';
import type { Aggregate, AuditNote, EventOf } from '../events.js';
import { notFound } from '../refusal.js';

/** A management token works only on the API, and a gateway key only on gateways. */
export type CredentialKind = 'token' | 'key';

export const CREDENTIAL_PREFIXES: Record<CredentialKind, string> = { token: 'mlt_', key: 'mlk_' };
export const CREDENTIAL_DAYS = { default: 90, max: 730 } as const;

export type Holder =
  | { readonly type: 'user'; readonly id: string }
  | { readonly type: 'service_account'; readonly id: string; readonly team: string };

export interface Issued {
  readonly id: string;
  readonly kind: CredentialKind;
  readonly holder: Holder;
  readonly name: string;
  readonly digest: string;
  readonly createdAt: string;
  readonly expiresAt: string;
}

export interface Credential extends Issued {
  readonly revoked: boolean;
}

export type CredentialEvent = EventOf<{
  CredentialIssued: Issued;
  CredentialRevoked: Record<string, never>;
}>;

export const credentialDigest = (secret: string) => hash('sha256', secret);

export const isUsable = (credential: Credential, now: number) =>
  !credential.revoked && now < Date.parse(credential.expiresAt);

const evolve = (credential: Credential | undefined, { type, data }: CredentialEvent) =>
  type === 'CredentialIssued'
    ? { ...data, revoked: false }
    : credential && { ...credential, revoked: true };

function audit(event: CredentialEvent, before: Credential | undefined): AuditNote | undefined {
  const credential = evolve(before, event);
  if (credential === undefined) return undefined;
  const { id, kind, holder, name, expiresAt, revoked } = credential;
  return {
    action: `${kind}.${revoked ? 'revoke' : 'create'}`,
    target: { type: kind, id },
    team: holder.type === 'service_account' ? holder.team : undefined,
    before: before && { revoked: before.revoked },
    after: { holder, name, expiresAt, revoked },
  };
}

/** `credential-<id>` */
export const credentials: Aggregate<Credential | undefined, CredentialEvent> = {
  category: 'credential',
  initial: undefined,
  fold: (credential, events) => events.reduce(evolve, credential),
  audit,
};

export const issue = (credential: Credential | undefined, data: Issued): CredentialEvent[] =>
  credential ? [] : [{ type: 'CredentialIssued', data }];

/** `mayRevoke` says whether the caller may; to anybody else the credential does not exist. */
export function revoke(
  credential: Credential | undefined,
  kind: CredentialKind,
  mayRevoke: (holder: Holder) => boolean,
): CredentialEvent[] {
  if (credential?.kind !== kind || !mayRevoke(credential.holder)) throw notFound(kind);
  return credential.revoked ? [] : [{ type: 'CredentialRevoked', data: {} }];
}
