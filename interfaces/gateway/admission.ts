import type { IncomingMessage } from 'node:http';
import type { LiveSnapshot, Snapshot } from '../../application/ports/snapshot.js';
import type { Access } from '../../domain/access/access.js';
import type { Holder } from '../../domain/access/credential.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { mayUseGateway, principalOf, type Principal } from '../../domain/gateway/use.js';
import { bearerToken } from '../bearer.js';
import { refusal, unavailable, type RpcError } from './errors.js';
import { memoized } from './memo.js';

/** The credentials that callers may present as a bearer token. */
export interface CallerCredentials {
  /** Whose `secret` is, if it works now at the gateway `slug`. Must not wait for anything. */
  identify(
    access: Access,
    secret: string,
    slug: string,
    now: number,
    isUnderWay: boolean,
  ): { readonly id: string; readonly holder: Holder } | undefined;
  /** The `WWW-Authenticate` header of a 401. It must not reveal whether the gateway exists. */
  challenge(slug: string, wasPresented: boolean): string;
}

/** A caller who may use a gateway, according to `snapshot`. */
export interface Admitted {
  readonly snapshot: Snapshot;
  readonly gateway: Gateway;
  readonly principal: Principal;
  readonly credentialId: string;
}

/** A call that `isUnderWay` outlives its access token's hour, though not a revocation. */
export type Admit = (
  request: IncomingMessage,
  slug: string,
  isUnderWay?: boolean,
) => Admitted | RpcError;

const FOREIGN_ORIGIN = refusal(
  403,
  'origin_not_allowed',
  'Pages of that origin may not call here.',
);
const NOT_FOUND = refusal(404, 'not_found', 'There is no such gateway, or you may not use it.');
export const STALE = unavailable(
  'catalog_stale',
  'The gateway cannot confirm what is approved just now.',
);

const principalsOf = memoized((access: Access) =>
  memoized((holder: Holder) => principalOf(access, holder)),
);

export function createAdmit(
  live: LiveSnapshot,
  credentials: CallerCredentials,
  appUrl: string,
  now: () => number,
): Admit {
  const { origin: ownOrigin } = new URL(appUrl);
  return ({ headers: { origin, authorization } }, slug, isUnderWay = false) => {
    if (origin !== undefined && origin !== ownOrigin) return FOREIGN_ORIGIN;
    if (!live.isFresh()) return STALE;
    const snapshot = live.current();
    const { access } = snapshot;
    const secret = bearerToken(authorization);
    const credential = secret && credentials.identify(access, secret, slug, now(), isUnderWay);
    if (!credential) {
      const message = secret
        ? 'The credential is unknown, expired or revoked, or is not one for this gateway.'
        : 'Sign in with OAuth, or send a gateway key in the header "Authorization: Bearer <key>".';
      const challenge = credentials.challenge(slug, secret !== undefined);
      return refusal(401, 'unauthenticated', message, { 'www-authenticate': challenge });
    }
    const gateway = access.gateways.get(slug);
    const principal = principalsOf(access)(credential.holder);
    if (!gateway || !mayUseGateway(principal, gateway)) return NOT_FOUND;
    return { snapshot, gateway, principal, credentialId: credential.id };
  };
}
