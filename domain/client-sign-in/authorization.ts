import { hash } from 'node:crypto';
import type { Access } from '../access/access.js';
import type { GrantScope } from '../access/credential.js';
import type { Gateway } from '../gateway/gateway.js';
import { firstGateways, gatewaysNear, mayUseGateway, principalOf } from '../gateway/use.js';
import { MINUTE_MS } from '../time.js';
import type { Client } from './client.js';
import { oauthError, optional, required } from './oauth-error.js';
import { destinationOf, isRegistered } from './redirect-uri.js';
import { slugOfResource } from './resource.js';

export const CODE_MS = 5 * MINUTE_MS;

/** What a person agreed to, until the client exchanges the code. */
export interface Consent extends GrantScope {
  /** The id that the grant will have. */
  readonly grant: string;
  readonly person: string;
  readonly clientName: string;
  readonly redirectUri: string;
  readonly challenge: string;
  readonly expiresAt: number;
}

/** Where the authorization response goes. Until this is known, the client is sent nothing. */
export function returnAddress(client: Client, request: URLSearchParams) {
  const [only, ...others] = client.redirectUris;
  const uri = optional(request, 'redirect_uri') ?? (others.length === 0 ? only : undefined) ?? '';
  const destination = destinationOf(uri);
  if (destination && isRegistered(client.redirectUris, uri)) {
    return { uri, destination, state: optional(request, 'state') };
  }
  throw oauthError(
    'invalid_request',
    'The client asked for its answer at an address that it has not registered. Remove the ' +
      'gateway from the client, and add it again.',
  );
}

/** The URL of an authorization response, with `iss` (RFC 9207). The address keeps its query. */
export function answerAt(
  { uri, state }: ReturnType<typeof returnAddress>,
  iss: string,
  answer: Record<string, string>,
) {
  const query = new URLSearchParams({ ...answer, ...(state && { state }), iss });
  return `${uri}${uri.includes('?') ? '&' : '?'}${query.toString()}`;
}

export function challengeOf(request: URLSearchParams): string {
  if (required(request, 'response_type') !== 'code') {
    throw oauthError('unsupported_response_type', 'The client must ask for response_type=code.');
  }
  const challenge = optional(request, 'code_challenge') ?? '';
  if (optional(request, 'code_challenge_method') === 'S256' && /^[\w-]{43}$/.test(challenge)) {
    return challenge;
  }
  throw oauthError('invalid_request', 'The client must use PKCE, with the method S256.');
}

export function usableGateways(access: Access, person: string): Gateway[] {
  const principal = principalOf(access, { type: 'user', id: person });
  return firstGateways(gatewaysNear(access, person), Infinity, (gateway) =>
    mayUseGateway(principal, gateway),
  );
}

/** The gateway that the client names. Older clients name none, and then the person chooses. */
export function gatewaysOnOffer(
  access: Access,
  person: string,
  request: URLSearchParams,
  appUrl: string,
): Gateway[] {
  const resource = optional(request, 'resource');
  const wanted = resource && slugOfResource(resource, appUrl);
  const offered = usableGateways(access, person).filter(({ slug }) => !wanted || slug === wanted);
  if (offered.length > 0) return offered.sort((a, b) => (a.slug < b.slug ? -1 : 1));
  throw oauthError(
    'access_denied',
    'There is no such gateway, or you may not use it. Check its address, accept any invitation ' +
      "to its team, or ask the team's admin.",
  );
}

/** A token request may repeat the resource, and never change it (RFC 8707, section 2.2). */
export function requireSameGateway({ gateway }: GrantScope, form: URLSearchParams, appUrl: string) {
  const resource = optional(form, 'resource');
  if (resource === undefined || slugOfResource(resource, appUrl) === gateway.slug) return;
  throw oauthError('invalid_target', 'That was granted for another gateway. Sign in to this one.');
}

export const unusableCode = () =>
  oauthError(
    'invalid_grant',
    'The code is unknown, expired or used, or does not go with this client, redirect URI or ' +
      'verifier. Sign in again.',
  );

/** The consent behind a code, provided that whoever presents it is who asked for it. */
export function provenConsent(
  consent: Consent | undefined,
  clientId: string,
  form: URLSearchParams,
  now: number,
): Consent {
  const verifier = required(form, 'code_verifier');
  const isProven =
    consent?.clientId === clientId &&
    now < consent.expiresAt &&
    (optional(form, 'redirect_uri') ?? consent.redirectUri) === consent.redirectUri &&
    /^[\w.~-]{43,128}$/.test(verifier) &&
    hash('sha256', verifier, 'base64url') === consent.challenge;
  if (!isProven) throw unusableCode();
  return consent;
}
