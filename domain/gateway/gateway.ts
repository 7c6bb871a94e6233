import type { CapabilityRef } from '../capability/capability.js';
import { previous } from '../changes.js';
import type { Aggregate, AuditNote, EventOf } from '../events.js';

/** One registration of a server: all that it lists, or the capabilities named. */
export interface Selection {
  readonly serverId: string;
  readonly slug: string;
  readonly capabilities?: readonly CapabilityRef[] | undefined;
}

export type Grant = { readonly team: string } | { readonly person: string };

export interface GatewaySettings {
  readonly name: string;
  readonly description: string;
  readonly servers: readonly Selection[];
  readonly grants: readonly Grant[];
}

export interface Gateway extends GatewaySettings {
  readonly id: string;
  readonly slug: string;
  /** Absent on a platform gateway. */
  readonly team?: string | undefined;
}

export type GatewayEvent = EventOf<{
  GatewayCreated: Gateway;
  GatewayChanged: Partial<GatewaySettings>;
  GatewayDeleted: Record<string, never>;
}>;

export function evolveGateway(gateway: Gateway | undefined, { type, data }: GatewayEvent) {
  if (type === 'GatewayCreated') return data;
  return type === 'GatewayChanged' && gateway ? { ...gateway, ...data } : undefined;
}

function audit({ type, data }: GatewayEvent, gateway: Gateway | undefined): AuditNote | undefined {
  const note = (action: string, { id, slug, team }: Gateway, before?: unknown) => ({
    action,
    target: { type: 'gateway', id, slug },
    team,
    before,
  });
  if (type === 'GatewayCreated') return note('gateway.create', data);
  if (gateway === undefined) return undefined;
  return type === 'GatewayChanged'
    ? note('gateway.update', gateway, previous(gateway, data))
    : note('gateway.delete', gateway, gateway);
}

/** `gateway-<slug>` */
export const gateways: Aggregate<Gateway | undefined, GatewayEvent> = {
  category: 'gateway',
  initial: undefined,
  fold: (gateway, events) => events.reduce(evolveGateway, gateway),
  audit,
};
