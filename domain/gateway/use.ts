import { teamsOf, type Access } from '../access/access.js';
import type { Holder } from '../access/credential.js';
import type { Server } from '../server/server.js';
import type { Audience } from '../server/serving.js';
import type { Gateway } from './gateway.js';

/** A person or service account, as gateways and servers know them. */
export interface Principal {
  readonly type: Holder['type'];
  readonly id: string;
  readonly name: string;
  readonly email?: string | undefined;
  /** The principal's teams, as sorted slugs. Archived teams are out of service, and left out. */
  readonly teams: readonly string[];
}

export function principalOf(access: Access, holder: Holder): Principal {
  const { type, id } = holder;
  const memberships = teamsOf(access, holder).filter(({ archived }) => !archived);
  const teams = memberships.map(({ slug }) => slug).sort();
  if (type === 'user') {
    const person = access.people.get(id);
    return { type, id, name: person?.name ?? '', email: person?.email, teams };
  }
  const account = memberships[0]?.serviceAccounts.find((candidate) => candidate.id === id);
  return { type, id, name: account?.name ?? '', teams };
}

/** The one rule of who may use a gateway. No platform role counts. */
export function mayUseGateway({ type, id, teams }: Principal, gateway: Gateway): boolean {
  if (gateway.team !== undefined) return teams.includes(gateway.team);
  return gateway.grants.some((grant) =>
    'team' in grant ? teams.includes(grant.team) : type === 'user' && grant.person === id,
  );
}

/** A team's gateway gets that team's servers as last read. All else comes from the catalog. */
export const audienceFor = (
  gateway: Pick<Gateway, 'team'>,
  server: Pick<Server, 'team'>,
): Audience => (gateway.team === server.team ? 'team' : 'everyone');
