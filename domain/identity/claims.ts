import { KINDS, type ListedKind } from '../capability/capability.js';
import type { Principal } from '../gateway/use.js';

const TOKEN_LIFETIME_SECONDS = 300;

/** Who calls what, through which gateway. */
export interface Identity {
  readonly principal: Principal;
  /** The server's registered URL. */
  readonly audience: string;
  readonly gateway: string;
  readonly kind: ListedKind;
  /** The capability's name or URI, as the client gave it. */
  readonly name: string;
}

export function identityClaims(identity: Identity, issuer: string, jti: string, now: number) {
  const { principal, audience, gateway, kind, name } = identity;
  const iat = Math.floor(now / 1000);
  return {
    iss: issuer,
    aud: audience,
    sub: principal.id,
    iat,
    nbf: iat,
    exp: iat + TOKEN_LIFETIME_SECONDS,
    jti,
    principal_type: principal.type,
    name: principal.name,
    email: principal.email,
    teams: principal.teams,
    gateway,
    [KINDS[kind].calledAs]: name,
  };
}
