import { randomUUID } from 'node:crypto';
import type { CapabilityRef } from '../../domain/capability/capability.js';
import { gateways, type Gateway, type Grant } from '../../domain/gateway/gateway.js';
import { conflict, invalid } from '../../domain/refusal.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

export interface GatewayInput {
  readonly slug: string;
  readonly name: string;
  readonly description: string;
  readonly team?: string | undefined;
  readonly servers: readonly { slug: string; capabilities?: CapabilityRef[] | undefined }[];
  readonly grants: readonly Grant[];
}

export async function createGateway(services: Services, command: Command, input: GatewayInput) {
  const { catalog, access } = services.snapshot.current();
  const known = Array.from(catalog.values(), ({ server }) => server);
  const servers = input.servers.map((selected, index) => {
    const server = known.find(({ slug }) => slug === selected.slug);
    if (server && (server.team === input.team || server.status === 'published')) {
      return { ...selected, serverId: server.id };
    }
    throw invalid(`servers.${index}.slug`, "is neither published nor one of the team's own");
  });
  for (const [index, grant] of input.grants.entries()) {
    const exists = 'team' in grant ? access.teams.has(grant.team) : access.people.has(grant.person);
    if (!exists) throw invalid(`grants.${index}`, 'names nobody that exists');
  }
  const data: Gateway = { ...input, id: randomUUID(), servers };
  await services.commands.execute(command, gateways, input.slug, (gateway) => {
    if (gateway) throw conflict('slug_taken', `The slug "${input.slug}" is taken. Choose another.`);
    return [{ type: 'GatewayCreated', data } as const];
  });
  return data;
}
