import { randomUUID } from 'node:crypto';
import type { Asker } from '../../domain/access/access.js';
import * as decide from '../../domain/gateway/gateway-decisions.js';
import { gateways, type Gateway } from '../../domain/gateway/gateway.js';
import {
  withServiceState,
  type Candidate,
  type WantedSelection,
} from '../../domain/gateway/selecting.js';
import { notFound } from '../../domain/refusal.js';
import { servers } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

async function candidatesFor(
  { commands, snapshot }: Services,
  { access }: Asker,
  wanted: readonly WantedSelection[] = [],
) {
  const slugs = new Set(wanted.map(({ slug }) => slug));
  const candidates = new Map<string, Candidate>();
  for (const {
    server: { slug },
  } of snapshot.current().catalog.values()) {
    if (!slugs.has(slug)) continue;
    const { server, capabilities } = (await commands.load(servers, slug)).state;
    if (server) candidates.set(slug, { server: withServiceState(access, server), capabilities });
  }
  return candidates;
}

function saved({ state }: { state: Gateway | undefined }): Gateway {
  if (state === undefined) throw notFound('gateway');
  return state;
}

export async function createGateway(
  services: Services,
  caller: Command & Asker,
  input: Omit<decide.WantedGateway, 'id'>,
) {
  decide.requireManager(caller, input.team);
  const candidates = await candidatesFor(services, caller, input.servers);
  const wanted = { ...input, id: randomUUID() };
  return saved(
    await services.commands.execute(caller, gateways, input.slug, (gateway) =>
      decide.createGateway(gateway, caller, wanted, candidates),
    ),
  );
}

export async function editGateway(
  services: Services,
  caller: Command & Asker,
  slug: string,
  wanted: decide.WantedEdit,
) {
  const candidates = await candidatesFor(services, caller, wanted.servers);
  return saved(
    await services.commands.execute(caller, gateways, slug, (gateway) =>
      decide.changeGateway(gateway, caller, wanted, candidates),
    ),
  );
}
