import type { Access, Asker } from '../../domain/access/access.js';
import { canGetIn, type WaysIn } from '../../domain/access/getting-in.js';
import type { ReadServices } from '../services.js';

type Needs = Pick<ReadServices, 'sessions' | 'identities' | 'links'>;

/** The ways in of `people`. It asks the database only of those whom `access` shows none for. */
export async function waysInOf(
  { sessions, identities, links: { issuer } }: Needs,
  access: Access,
  people: Iterable<string>,
): Promise<WaysIn> {
  const ways = { now: Date.now(), hasProvider: issuer !== undefined, admitted: new Set<string>() };
  const unknown = [...people].filter((person) => !canGetIn(access, ways, person));
  if (unknown.length === 0) return ways;
  const signedIn = await sessions.signedInAmong(unknown);
  const bound = issuer === undefined ? [] : await identities.boundAmong(issuer, unknown);
  return { ...ways, admitted: new Set([...signedIn, ...bound]) };
}

/** The ways in of those who would be left as the owners of `teams` without `person`. */
export function waysInOfOwners(
  needs: Needs,
  access: Access,
  teams: readonly string[],
  person: string,
) {
  const owned = teams.map((slug) => access.teams.get(slug)?.owners).filter((o) => o?.has(person));
  const owners = owned.flatMap((each) => [...(each?.keys() ?? [])]);
  return waysInOf(needs, access, new Set(owners));
}

/** The asker is in, so an admin can always take another out, whatever the database says. */
export async function waysInOfAdmins(needs: Needs, { access, actor }: Asker, person: string) {
  const ways = await waysInOf(needs, access, person === actor ? access.platform.admins.keys() : []);
  return { ...ways, admitted: new Set([...ways.admitted, actor]) };
}
