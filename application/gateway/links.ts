import { hash } from 'node:crypto';
import { linksIn } from '../../domain/gateway/presenting.js';
import type { Server } from '../../domain/server/server.js';
import type { Admitted } from './admission.js';
import type { Asked, Call, Step } from './call.js';
import { unavailable, type Ending } from './ending.js';
import { resolve, type Resolved } from './resolve.js';

const MAX_LINKS_IN_RESULT = 1000;

const NO_LINKS = unavailable('links_unavailable', 'Links cannot be looked up just now.');

const keyOf = ({ principal, gateway }: Admitted, { id, url }: Server, uri: string) =>
  hash('sha256', JSON.stringify([principal.id, gateway.id, id, url, uri]), 'base64url');

/** Resolves a read that nothing listed serves, if the caller was given a link to that URI. */
export async function followLink({ needs, request }: Asked, resolved: Resolved) {
  const { server } = resolved.served;
  if (resolved.capability || !server.resourceLinks) return resolved;
  try {
    const giver = await needs.links.giverOf(keyOf(request.caller, server, resolved.own));
    return giver ? await resolve(request.caller, request, giver) : resolved;
  } catch (err) {
    needs.log.error({ err }, 'A link could not be looked up');
    return NO_LINKS;
  }
}

/** The call has run, so its result goes to the caller even if the links cannot be stored. */
async function storeLinks({ needs, request, resolved, capability }: Call, ending: Ending) {
  const uris = ending.kind === 'result' ? [...linksIn(ending.result, request.kind)] : [];
  if (uris.length === 0) return ending;
  const { caller } = request;
  const keys = uris
    .slice(0, MAX_LINKS_IN_RESULT)
    .map((uri) => keyOf(caller, resolved.served.server, uri));
  await needs.links
    .add(keys, caller.principal.id, capability)
    .catch((err: unknown) => needs.log.error({ err }, "A result's links could not be stored"));
  return ending;
}

/** Lets the caller read what the result links to, on any replica. */
export const grantLinks: Step = (call, next) =>
  call.resolved.served.server.resourceLinks && call.request.kind !== 'resource'
    ? Promise.resolve(next(call)).then((ending) => storeLinks(call, ending))
    : next(call);
