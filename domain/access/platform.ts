import { z } from 'zod';
import type { NetworkRule } from '../address/address-policy.js';
import { previous } from '../changes.js';
import { aggregate, eventType, type AuditNote, type EventOf, type Shape } from '../events.js';

export const PUBLISHING_POLICIES = ['approval_required', 'self_publish'] as const;
export type PublishingPolicy = (typeof PUBLISHING_POLICIES)[number];

export const PLATFORM_ROLES = ['admin', 'auditor'] as const;
export type PlatformRole = (typeof PLATFORM_ROLES)[number];

const settingsSchema = z.object({
  publishingPolicy: z.enum(PUBLISHING_POLICIES),
  /** Nobody approves a server of a team that they have belonged to since it was registered. */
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
