import { z } from 'zod';
import type { NetworkRule } from '../address/address-policy.js';
import { networkRuleProblem, normalHost } from '../address/network-rule.js';
import { differing, previous, same } from '../changes.js';
import { aggregate, eventType, type AuditNote, type EventOf, type Shape } from '../events.js';
import { conflict, invalid, notFound } from '../refusal.js';

export const PUBLISHING_POLICIES = ['approval_required', 'self_publish'] as const;
export type PublishingPolicy = (typeof PUBLISHING_POLICIES)[number];

export const PLATFORM_ROLES = ['admin', 'auditor'] as const;
export type PlatformRole = (typeof PLATFORM_ROLES)[number];

const MAX_NETWORKS = 200;

const settingsSchema = z.object({
  publishingPolicy: z.enum(PUBLISHING_POLICIES),
  /** Nobody approves a server of a team that they belong to. */
  independentReview: z.boolean(),
});
export type PlatformSettings = Shape<typeof settingsSchema>;

/** Roles and suspensions share a stream, so that an admin who can act is always left. */
export interface Platform extends PlatformSettings {
  readonly installationId?: string | undefined;
  readonly roles: Readonly<Record<string, PlatformRole>>;
  readonly suspended: readonly string[];
  readonly networks: readonly NetworkRule[];
}

const about = z.object({ person: z.string() });
const networkRule = z.object({ pattern: z.string(), allowHttp: z.boolean() });

const EVENTS = {
  PlatformInitialised: eventType(1, z.object({ installationId: z.string(), admin: z.string() })),
  PlatformSettingsChanged: eventType(1, settingsSchema.partial()),
  PlatformRoleChanged: eventType(1, about.extend({ role: z.enum(PLATFORM_ROLES).nullable() })),
  PersonSuspended: eventType(1, about),
  PersonReinstated: eventType(1, about),
  NetworksChanged: eventType(1, z.object({ networks: z.array(networkRule) })),
};
export type PlatformEvent = EventOf<typeof EVENTS>;

function evolve(state: Platform, { type, data }: PlatformEvent): Platform {
  switch (type) {
    case 'PlatformInitialised':
      return { ...state, installationId: data.installationId, roles: { [data.admin]: 'admin' } };
    case 'PlatformSettingsChanged':
    case 'NetworksChanged':
      return { ...state, ...data };
    case 'PlatformRoleChanged': {
      const { [data.person]: _, ...others } = state.roles;
      return { ...state, roles: data.role ? { ...others, [data.person]: data.role } : others };
    }
    case 'PersonSuspended':
      return { ...state, suspended: [...state.suspended, data.person] };
    case 'PersonReinstated':
      return { ...state, suspended: state.suspended.filter((id) => id !== data.person) };
  }
}

function audit({ type, data }: PlatformEvent, state: Platform): AuditNote {
  const target = { type: 'platform', id: 'platform' };
  const person = (id: string) => ({ type: 'person', id });
  switch (type) {
    case 'PlatformInitialised':
      return { action: 'platform.initialise', target };
    case 'PlatformSettingsChanged':
      return { action: 'platform.update', target, before: previous(state, data) };
    case 'NetworksChanged':
      return { action: 'platform.networks', target, before: previous(state, data) };
    case 'PlatformRoleChanged': {
      const before = { role: state.roles[data.person] ?? null };
      return { action: 'person.role', target: person(data.person), before };
    }
    case 'PersonSuspended':
      return { action: 'person.suspend', target: person(data.person) };
    case 'PersonReinstated':
      return { action: 'person.reinstate', target: person(data.person) };
  }
}

const initial: Platform = {
  publishingPolicy: 'approval_required',
  independentReview: false,
  roles: {},
  suspended: [],
  networks: [],
};

/** The one stream `platform-settings`. */
export const platform = aggregate('platform', EVENTS, { initial, evolve, audit });

export const PLATFORM_ID = 'settings';

function keepingAnAdmin(state: Platform, event: PlatformEvent): PlatformEvent[] {
  const { roles, suspended } = evolve(state, event);
  if (Object.entries(roles).some(([id, role]) => role === 'admin' && !suspended.includes(id))) {
    return [event];
  }
  throw conflict('last_admin', 'That is the last platform admin. Appoint another one first.');
}

export const initialise = (
  state: Platform,
  data: { installationId: string; admin: string },
): PlatformEvent[] => (state.installationId ? [] : [{ type: 'PlatformInitialised', data }]);

export function changePlatformSettings(
  state: Platform,
  wanted: Partial<PlatformSettings>,
): PlatformEvent[] {
  const data = differing<PlatformSettings>(state, wanted);
  return Object.keys(data).length > 0 ? [{ type: 'PlatformSettingsChanged', data }] : [];
}

const setNetworks = (state: Platform, networks: readonly NetworkRule[]): PlatformEvent[] =>
  same(state.networks, networks) ? [] : [{ type: 'NetworksChanged', data: { networks } }];

/** Adds a rule, or replaces the one with the same pattern. */
export function allowNetwork(state: Platform, rule: NetworkRule): PlatformEvent[] {
  const problem = networkRuleProblem(rule.pattern);
  if (problem) throw invalid('pattern', problem);
  const pattern = normalHost(rule.pattern);
  const others = state.networks.filter((each) => each.pattern !== pattern);
  if (others.length >= MAX_NETWORKS) {
    throw conflict('limit_reached', `There are ${MAX_NETWORKS} rules. Remove one first.`);
  }
  const networks = [...others, { ...rule, pattern }];
  return setNetworks(
    state,
    networks.sort((a, b) => (a.pattern < b.pattern ? -1 : 1)),
  );
}

export function removeNetwork(state: Platform, pattern: string): PlatformEvent[] {
  const others = state.networks.filter((each) => each.pattern !== normalHost(pattern));
  if (others.length === state.networks.length) throw notFound('network rule');
  return setNetworks(state, others);
}

export function setPlatformRole(state: Platform, person: string, role: PlatformRole | null) {
  if ((state.roles[person] ?? null) === role) return [];
  return keepingAnAdmin(state, { type: 'PlatformRoleChanged', data: { person, role } });
}

export function setSuspended(state: Platform, person: string, suspended: boolean) {
  if (state.suspended.includes(person) === suspended) return [];
  const type = suspended ? 'PersonSuspended' : 'PersonReinstated';
  return keepingAnAdmin(state, { type, data: { person } });
}
