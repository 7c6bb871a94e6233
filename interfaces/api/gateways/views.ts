import type { z } from 'zod';
import type { Asker } from '../../../domain/access/access.js';
import { mayOnPlatform, teamsWhere } from '../../../domain/access/permissions.js';
import { capabilityKey } from '../../../domain/capability/capability.js';
import type { Gateway } from '../../../domain/gateway/gateway.js';
import { gatewayRights, revisionOf } from '../../../domain/gateway/managing.js';
import {
  isSelectable,
  outcomeOf,
  SELECTION_LABELS,
  withServiceState,
  type Unserved,
} from '../../../domain/gateway/selecting.js';
import { capabilitiesAt } from '../../../projections/history/queries.js';
import type { ApiContext } from '../api.js';
import { LATEST } from '../servers/past.js';
import type { gatewayDetailSchema, gatewaySchema } from './schemas.js';

export function gatewayView(
  { appUrl }: ApiContext,
  asker: Asker,
  gateway: Gateway,
): z.output<typeof gatewaySchema> {
  const { use, manage } = gatewayRights(asker)(gateway);
  const showsGrants = !gateway.team && mayOnPlatform(asker.access, asker.actor, 'read_platform');
  return {
    ...gateway,
    url: `${appUrl}/mcp/${gateway.slug}`,
    mayUse: use,
    mayManage: manage,
    // Anybody else could test guesses at the grants against the revision.
    revision: manage ? revisionOf(gateway) : undefined,
    servers: gateway.servers.map((each) => ({ ...each, capabilities: each.capabilities?.slice() })),
    grants: showsGrants ? [...gateway.grants] : undefined,
  };
}

const explained = (reason: Unserved | undefined) =>
  reason && { reason, message: SELECTION_LABELS[reason] };

export async function gatewayDetail(
  context: ApiContext,
  asker: Asker,
  gateway: Gateway,
): Promise<z.output<typeof gatewayDetailSchema>> {
  const { access, actor } = asker;
  const { catalog } = context.services.snapshot.current();
  const bySlug = new Map(Array.from(catalog.values(), ({ server }) => [server.slug, server]));
  const readable = new Set(teamsWhere(access, actor, 'read'));
  const teamArchived = access.teams.get(gateway.team ?? '')?.archived === true;
  const serving = [];
  for (const selection of gateway.servers) {
    const { slug, serverId } = selection;
    const registered = bySlug.get(slug);
    const holder = registered && withServiceState(access, registered);
    const server = holder?.id === serverId ? holder : undefined;
    const listed = server ? await capabilitiesAt(context.sql, serverId, LATEST) : [];
    const { reason, capabilities } = outcomeOf(
      { team: gateway.team, teamArchived },
      selection,
      server && { server, capabilities: new Map(listed.map((c) => [capabilityKey(c), c])) },
      server !== undefined && readable.has(server.team),
    );
    serving.push({
      slug,
      serverId,
      unavailable: explained(reason),
      successorId: !server && holder && isSelectable(gateway, holder) ? holder.id : undefined,
      capabilities: capabilities.map((each) => ({
        ...each,
        served: each.reason === undefined,
        unavailable: explained(each.reason),
      })),
    });
  }
  return { ...gatewayView(context, asker, gateway), serving };
}
