import { randomUUID } from 'node:crypto';
import * as decide from '../../domain/gateway/gateway-decisions.js';
import { gateways, type Gateway, type GatewayEvent } from '../../domain/gateway/gateway.js';
import { requireManageable, requireManager } from '../../domain/gateway/managing.js';
import {
  withServiceState,
  type Candidate,
  type Candidates,
  type WantedSelection,
} from '../../domain/gateway/selecting.js';
import { existing, Refusal } from '../../domain/refusal.js';
import { servers } from '../../domain/server/server.js';
import { requireMeant, type Named } from '../../domain/subject.js';
import { anyPerson, useCase, type Asked, type Authorise } from '../use-case.js';

const asManager: Authorise<Named, Gateway> = async ({ commands }, asker, named) =>
  requireMeant(named, requireManageable(asker, (await commands.load(gateways, named.slug)).state));

/** Keeps a decision to the gateway that was authorised, and from a later one with its slug. */
const ifStill = ({ id }: Pick<Gateway, 'id'>, gateway: Gateway | undefined) =>
  gateway?.id === id ? gateway : undefined;

/** Decides on a gateway, given the servers that are `wanted` as their streams have them. */
async function save(
  { services: { commands }, asker }: Asked,
  slug: string,
  wanted: readonly WantedSelection[],
  decision: (gateway: Gateway | undefined, candidates: Candidates) => GatewayEvent[],
) {
  const candidates = new Map<string, Candidate>();
  for (const selection of wanted) {
    const { server, capabilities } = (await commands.load(servers, selection.slug)).state;
    if (server)
      candidates.set(server.slug, { server: withServiceState(asker.access, server), capabilities });
  }
  try {
    const done = await commands.execute(asker, gateways, slug, (it) => decision(it, candidates));
    return existing(done.state, 'gateway');
  } catch (error) {
    // The asker reads the gateway next. An empty command waits until reads show the other's edit.
    const isOvertaken = error instanceof Refusal && error.code === 'gateway_changed';
    if (isOvertaken) await commands.execute({ ...asker }, gateways, slug, () => []);
    throw error;
  }
}

export const createGateway = useCase(
  anyPerson,
  (asked, input: Omit<decide.WantedGateway, 'id'>) => {
    requireManager(asked.asker, input.team);
    const wanted = { ...input, id: randomUUID() };
    return save(asked, input.slug, input.servers, (gateway, candidates) =>
      decide.createGateway(gateway, asked.asker, wanted, candidates),
    );
  },
);

export const editGateway = useCase(asManager, (asked, wanted: decide.WantedEdit) =>
  save(asked, asked.slug, wanted.servers ?? [], (gateway, candidates) =>
    decide.changeGateway(ifStill(asked, gateway), asked.asker, wanted, candidates),
  ),
);

export const deleteGateway = useCase(asManager, ({ services, asker, slug, id }) =>
  services.commands.execute(asker, gateways, slug, (gateway) =>
    decide.deleteGateway(ifStill({ id }, gateway), asker),
  ),
);
