// A session that a server keeps for one client: what names it, and who may keep it.
import { hash } from 'node:crypto';
import { canonical } from '../../../domain/canonical.js';
import { LISTED_KINDS } from '../../../domain/capability/capability.js';
import { mayUseGateway, principalOf } from '../../../domain/gateway/use.js';
import { partiesOf, type Terms } from '../../../domain/oauth/terms.js';
import { readingTerms } from '../../../domain/server/allowances.js';
import type { Server } from '../../../domain/server/server.js';
import type { Snapshot } from '../../ports/snapshot.js';
import type { StoredSession } from '../../ports/upstream-sessions.js';
import type { Handle, Stream, Target } from '../../ports/upstream.js';
import { targetOf } from '../../servers/target.js';
import { credentialFor, type Admitted } from '../admission.js';
import { identityOf, type Caller, type Calling } from '../identity.js';
import { memoized } from '../memo.js';
import { offeringOf } from '../offers.js';

/** As much of a call as its session depends on. */
export interface KeptCall extends Calling {
  readonly target: Target;
  readonly connection?: { readonly id: string; readonly terms: Terms };
}

/** All that it takes to reach the server between calls, even once it has been changed or deleted. */
interface Reach {
  readonly target: Target;
  readonly caller: Caller | undefined;
  /** Set if the server wants a person's own token, which is fetched for each use. */
  readonly person: { readonly id: string; readonly terms: Terms } | undefined;
}

export interface Kept extends Omit<StoredSession, 'content'> {
  readonly handle: Handle;
  readonly reach: Reach;
  /** The `serverInfo` of its handshake, until a call has found that version to be known. */
  unreadVersion: string | undefined;
  /** How many calls are under way in it on this replica. */
  calls: number;
  /** Whether it has been used since that was last stored, and when that was. */
  isUsed: boolean;
  storedAt: number;
  stream: Stream | undefined;
  isPinged: boolean;
  /** No stream is opened for a call before this time. */
  listenAfter: number;
}

const digest = (parts: unknown) => hash('sha256', JSON.stringify(parts), 'base64url');

/** Names all the settings under which a session is opened. One of other settings is not continued. */
const bindingOf = memoized((server: Server) => {
  const { id, url, auth, sendIdentityToken } = server;
  const credentials = auth.mode === 'header' ? auth : partiesOf(server);
  return digest(canonical([id, url, credentials, sendIdentityToken, readingTerms(server)]));
});

/** The name holds the credential, so knowing another's session id is not enough to use or end it. */
export const clientOf = ({ credentialId, gateway }: Admitted, session: string | undefined) =>
  digest([credentialId, gateway.id, session]);

export function keyOf({ request, resolved, connection }: KeptCall) {
  const { credentialId, gateway } = request.caller;
  return digest([
    credentialId,
    gateway.id,
    request.session,
    bindingOf(resolved.served.server),
    connection?.id,
  ]);
}

type Holder = [
  digest: string,
  isGrant: boolean,
  gateway: string,
  gatewayId: string,
  serverId: string,
  binding: string,
];

export function holderOf({ request, resolved }: KeptCall): string {
  const { presented, gateway } = request.caller;
  const { server } = resolved.served;
  const isGrant = presented.expiresAt !== undefined;
  return JSON.stringify([
    presented.digest,
    isGrant,
    gateway.slug,
    gateway.id,
    server.id,
    bindingOf(server),
  ] satisfies Holder);
}

/** Whether the caller may still use the gateway, and it still serves anything of the same server. */
export function mayKeep({ access, catalog }: Snapshot, holder: string, now: number): boolean {
  const [credentialDigest, isGrant, slug, gatewayId, serverId, binding] = JSON.parse(
    holder,
  ) as Holder;
  const presented = { digest: credentialDigest, ...(isGrant && { expiresAt: now }) };
  const credential = credentialFor(access, presented, slug, now, true);
  const [gateway, served] = [access.gateways.get(slug), catalog.get(serverId)];
  if (!credential || gateway?.id !== gatewayId || !served || bindingOf(served.server) !== binding) {
    return false;
  }
  const selection = gateway.servers.find((each) => each.serverId === serverId);
  return (
    selection !== undefined &&
    mayUseGateway(principalOf(access, credential.holder), gateway) &&
    LISTED_KINDS.some((kind) => offeringOf(gateway, selection, served, kind).isServed.includes(1))
  );
}

interface Content extends Pick<Kept, 'reach' | 'unreadVersion'> {
  readonly handle: Omit<Handle, 'cookies'> & { readonly cookies: [string, string][] };
}

export function contentOf(
  call: KeptCall,
  handle: Handle,
  unreadVersion: string | undefined,
): string {
  const { server, headerValue } = call.resolved.served;
  const target = { ...(targetOf(server, headerValue) as Target), allowed: undefined };
  const person = call.connection && {
    id: call.request.caller.principal.id,
    terms: call.connection.terms,
  };
  const reach = { target, caller: identityOf(call), person };
  return JSON.stringify({
    handle: { ...handle, cookies: [...handle.cookies] },
    reach,
    unreadVersion,
  } satisfies Content);
}

export function keptFrom({ id, key, content }: StoredSession): Kept | undefined {
  if (content === undefined) return undefined;
  const { handle, reach, unreadVersion } = JSON.parse(content) as Content;
  return {
    id,
    key,
    handle: { id: handle.id, revision: handle.revision, cookies: new Map(handle.cookies) },
    reach,
    unreadVersion,
    calls: 0,
    isUsed: false,
    storedAt: -Infinity,
    stream: undefined,
    isPinged: false,
    listenAfter: 0,
  };
}
