import { setTimeout as sleep } from 'node:timers/promises';
import { connectionLog, type Connection } from '../../domain/oauth/connection.js';
import { termsOf, type Terms } from '../../domain/oauth/terms.js';
import { notFound } from '../../domain/refusal.js';
import { concurrently } from '../concurrently.js';
import type { ConnectionKey } from '../ports/connections.js';
import type { Snapshot } from '../ports/snapshot.js';
import type { Services } from '../services.js';
import { anyPerson, useCase } from '../use-case.js';

const REVOCATIONS = { atOnce: 8, waitMs: 5000 } as const;
const SWEPT_AT_ONCE = 1000;

/** The server of a connection and its terms, unless the connection has outlived them. */
export function serverAndTermsOf(
  { catalog, access }: Snapshot,
  { serverId, binding }: ConnectionKey,
) {
  const server = catalog.get(serverId)?.server;
  const terms = server && termsOf(server, access.providers);
  return server && terms?.binding === binding ? { server, terms } : undefined;
}

/** Revokes tokens where that is possible. A slow revocation goes on after the answer. */
async function revoke(services: Services, terms: Terms, erased: readonly Connection[]) {
  if (erased.length === 0) return true;
  const revokeOne = await services.connections.authorizationServers.revoker(terms);
  let confirmed = 0;
  const all = concurrently(erased, REVOCATIONS.atOnce, async ({ tokens }) => {
    if (tokens && (await revokeOne(tokens))) confirmed++;
  }).catch((err: unknown) => services.log.error({ err }, 'Tokens could not be revoked'));
  await Promise.race([all, sleep(REVOCATIONS.waitMs, undefined, { ref: false })]);
  return confirmed === erased.length;
}

/** Ends every connection made under `terms`. Call it before the client's secret is erased. */
export async function signEveryoneOut(services: Services, terms: Terms | undefined) {
  if (terms === undefined) return;
  const erased = await services.connections.store.removeUnder(terms.serverId, terms.binding);
  await revoke(services, terms, erased);
}

/** Ends a connection of the asker's, and says whether its authorization server revoked it. */
export const disconnect = useCase(anyPerson, async ({ services, asker }, id: string) => {
  const { store } = services.connections;
  const { actor: person } = asker;
  const connection = (await store.of(person)).find((each) => each.id === id);
  const found = connection && serverAndTermsOf(await services.snapshot.sync(), connection);
  if (found === undefined) throw notFound('connection');
  const { id: serverId, slug, team } = found.server;
  const data = { person, serverId, slug, team };
  await services.commands.record(asker, connectionLog, person, {
    type: 'ConnectionRevoked',
    data,
  });
  return revoke(services, found.terms, await store.remove([id]));
});

export async function disconnectPerson(services: Services, person: string) {
  const { store, consents } = services.connections;
  await consents.removeOf(person);
  const erased = await store.remove((await store.of(person)).map(({ id }) => id));
  await concurrently(erased, REVOCATIONS.atOnce, async (connection) => {
    const found = serverAndTermsOf(services.snapshot.current(), connection);
    if (found) await revoke(services, found.terms, [connection]);
  });
}

/** Erases the unusable connections that a crash or a race has left behind. */
export async function sweepConnections({ connections, snapshot }: Services, signal: AbortSignal) {
  const { store, consents } = connections;
  await consents.removeExpired(Date.now());
  for (let after = ''; !signal.aborted;) {
    const keys = await store.keys(after, SWEPT_AT_ONCE);
    // The snapshot is read after the connections, so that it holds the terms of each.
    const current = await snapshot.sync();
    if (keys.length === 0 || !snapshot.isFresh()) return;
    const isLeftOver = (key: ConnectionKey) =>
      !serverAndTermsOf(current, key) || current.access.people.get(key.person)?.erased !== false;
    await store.remove(keys.filter(isLeftOver).map(({ id }) => id));
    after = keys.at(-1)?.id ?? after;
  }
}
