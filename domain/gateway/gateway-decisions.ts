import { hash } from 'node:crypto';
import type { Access, Asker } from '../access/access.js';
import {
  mayInTeam,
  mayOnPlatform,
  requireInTeam,
  requireOnPlatform,
} from '../access/permissions.js';
import { canonical } from '../canonical.js';
import { differing } from '../changes.js';
import { conflict, invalid, notFound, slugTaken } from '../refusal.js';
import type { Gateway, GatewayEvent, GatewaySettings, Grant } from './gateway.js';
import { requireDistinct, select, type Candidates, type WantedSelection } from './selecting.js';
import { mayUseGateway, principalOf } from './use.js';

export const MAX_GRANTS = 500;

export interface WantedSettings extends Omit<GatewaySettings, 'servers'> {
  readonly servers: readonly WantedSelection[];
}

export interface WantedEdit extends Partial<WantedSettings> {
  readonly expectedRevision?: string | undefined;
}

export type WantedGateway = Omit<Gateway, 'servers'> & WantedSettings;

/** What a person may do with each gateway. Whoever may use or manage one may read it. */
export function gatewayRights({ access, actor }: Asker) {
  const principal = principalOf(access, { type: 'user', id: actor });
  return (gateway: Gateway) => {
    const use = mayUseGateway(principal, gateway);
    const team = gateway.team === undefined ? undefined : access.teams.get(gateway.team);
    return team
      ? {
          use,
          read: mayInTeam(access, actor, team, 'read'),
          manage: mayInTeam(access, actor, team, 'manage_gateways'),
        }
      : {
          use,
          read: use || mayOnPlatform(access, actor, 'read_platform'),
          manage: mayOnPlatform(access, actor, 'manage_platform'),
        };
  };
}

export function requireReadable(asker: Asker, gateway: Gateway | undefined): Gateway {
  if (gateway === undefined || !gatewayRights(asker)(gateway).read) throw notFound('gateway');
  return gateway;
}

/** For the gateways of `team`, or without one for the platform's. */
export function requireManager({ access, actor }: Asker, team: string | undefined) {
  if (team === undefined) requireOnPlatform(access, actor, 'manage_platform');
  else requireInTeam(access, actor, team, 'manage_gateways');
}

export function requireManageable(asker: Asker, state: Gateway | undefined): Gateway {
  const gateway = requireReadable(asker, state);
  requireManager(asker, gateway.team);
  return gateway;
}

function checkGrants(access: Access, team: string | undefined, grants: readonly Grant[]) {
  if (team !== undefined && grants.length > 0) {
    throw invalid('grants', "are for platform gateways: a team's gateway serves its own members");
  }
  const keys = grants.map((grant) => JSON.stringify(grant));
  requireDistinct(keys, 'grants');
  for (const [index, grant] of grants.entries()) {
    if ('team' in grant) {
      if (!access.teams.has(grant.team)) throw invalid(`grants.${index}.team`, 'is not a team');
    } else if (access.people.get(grant.person)?.erased !== false) {
      throw invalid(`grants.${index}.person`, 'is not a person');
    }
  }
}

export function createGateway(
  state: Gateway | undefined,
  asker: Asker,
  wanted: WantedGateway,
  candidates: Candidates,
): GatewayEvent[] {
  requireManager(asker, wanted.team);
  if (state) throw slugTaken(wanted.slug);
  checkGrants(asker.access, wanted.team, wanted.grants);
  const servers = select({ team: wanted.team, servers: [] }, wanted.servers, candidates);
  return [{ type: 'GatewayCreated', data: { ...wanted, servers } }];
}

/** It covers the id, so a gateway that takes up a deleted one's slug shares no revision with it. */
export const revisionOf = (gateway: Gateway) => hash('sha256', canonical(gateway));

export function changeGateway(
  state: Gateway | undefined,
  asker: Asker,
  { expectedRevision, ...wanted }: WantedEdit,
  candidates: Candidates,
): GatewayEvent[] {
  const gateway = requireManageable(asker, state);
  if (expectedRevision !== undefined && expectedRevision !== revisionOf(gateway)) {
    throw conflict(
      'gateway_changed',
      'The gateway has changed since it was read. Nothing was saved.',
    );
  }
  checkGrants(asker.access, gateway.team, wanted.grants ?? []);
  const servers = wanted.servers && select(gateway, wanted.servers, candidates);
  const data = differing<GatewaySettings>(gateway, { ...wanted, servers });
  return Object.keys(data).length > 0 ? [{ type: 'GatewayChanged', data }] : [];
}

export function deleteGateway(state: Gateway | undefined, asker: Asker): GatewayEvent[] {
  requireManageable(asker, state);
  return [{ type: 'GatewayDeleted', data: {} }];
}

export function dropGrant(gateway: Gateway | undefined, person: string): GatewayEvent[] {
  const all = gateway?.grants ?? [];
  const grants = all.filter((grant) => !('person' in grant && grant.person === person));
  return grants.length < all.length ? [{ type: 'GatewayChanged', data: { grants } }] : [];
}
