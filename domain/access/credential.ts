import { hash } from 'node:crypto';
import type { Aggregate, AuditNote, EventOf } from '../events.js';
import { conflict, Refusal } from '../refusal.js';

/**
 * A management token works only on the API, and a gateway key only on gateways. An enrolment code
 * works on neither: it is exchanged, once, for a management token. A client grant is a person's
 * consent to one MCP client: its secret works only inside that client's OAuth tokens.
 */
export type CredentialKind = 'token' | 'key' | 'enrolment' | 'client_grant';

export const CREDENTIAL_PREFIXES: Record<CredentialKind, string> = {
  token: 'mlt_',
  key: 'mlk_',
  enrolment: 'mle_',
  client_grant: 'mlr_',
};
export const CREDENTIAL_DAYS = { default: 90, max: 730, enrolment: 7 } as const;
const MAX_USABLE_CREDENTIALS = 500;

export type Holder =
  | { readonly type: 'user'; readonly id: string }
  | { readonly type: 'service_account'; readonly id: string; readonly team: string };

/** Which client a grant is for, and the one gateway that it opens. */
export interface GrantScope {
  readonly clientId: string;
  readonly gateway: { readonly id: string; readonly slug: string };
}

export interface Issued {
  readonly id: string;
  readonly kind: CredentialKind;
  readonly holder: Holder;
  readonly name: string;
  readonly digest: string;
  /** The person who had it made. For an enrolment's token, the admin who gave out the code. */
  readonly issuedBy?: string | undefined;
  readonly scope?: GrantScope | undefined;
  readonly createdAt: string;
  readonly expiresAt: string;
}

export interface Credential extends Issued {
  readonly revoked: boolean;
}

export type CredentialEvent = EventOf<{
  CredentialIssued: Issued;
  CredentialRevoked: { reason?: 'replayed' };
  CredentialRedeemed: Record<string, never>;
}>;

export const credentialDigest = (secret: string) => hash('sha256', secret);

export const isUsable = (credential: Credential, now: number) =>
  !credential.revoked && now < Date.parse(credential.expiresAt);

export const CREDENTIAL_STATUSES = ['active', 'expired', 'revoked'] as const;

export function credentialStatus(credential: Credential, now: number) {
  if (credential.revoked) return 'revoked';
  return isUsable(credential, now) ? 'active' : 'expired';
}

const VERBS: Record<CredentialEvent['type'], string> = {
  CredentialIssued: 'create',
  CredentialRevoked: 'revoke',
  CredentialRedeemed: 'redeem',
};

const evolve = (credential: Credential | undefined, { type, data }: CredentialEvent) =>
  type === 'CredentialIssued'
    ? { ...data, revoked: false }
    : credential && { ...credential, revoked: true };

function audit(event: CredentialEvent, before: Credential | undefined): AuditNote | undefined {
  const credential = evolve(before, event);
  if (credential === undefined) return undefined;
  const { id, kind, holder, name, issuedBy, scope, expiresAt, revoked } = credential;
  const why = event.type === 'CredentialRevoked' && event.data;
  return {
    action: `${kind}.${VERBS[event.type]}`,
    target: { type: kind, id },
    team: holder.type === 'service_account' ? holder.team : undefined,
    before: before && { revoked: before.revoked },
    after: { holder, name, issuedBy, scope, expiresAt, revoked, ...why },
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

export const revoke = (
  credential: Credential | undefined,
  reason?: 'replayed',
): CredentialEvent[] =>
  credential?.revoked === false
    ? [{ type: 'CredentialRevoked', data: reason ? { reason } : {} }]
    : [];

export const unusableCode = () =>
  new Refusal(
    'unauthenticated',
    'unauthenticated',
    'That enrolment code is unknown, expired or used. If you did not use it, tell a platform admin.',
  );

/** Of any number who present the same code, one succeeds. */
export function redeem(code: Credential | undefined, now: number): CredentialEvent[] {
  if (code?.kind !== 'enrolment' || !isUsable(code, now)) throw unusableCode();
  return [{ type: 'CredentialRedeemed', data: {} }];
}

/** `held` are the holder's credentials of the kind that is asked for. */
export function requireRoom(held: readonly Credential[], now: number) {
  if (held.filter((each) => isUsable(each, now)).length < MAX_USABLE_CREDENTIALS) return;
  throw conflict('limit_reached', `${MAX_USABLE_CREDENTIALS} are in use. Revoke one first.`);
}
