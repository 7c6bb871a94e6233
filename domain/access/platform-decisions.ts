import type { NetworkRule } from '../address/address-policy.js';
import { networkRuleProblem, normalHost } from '../address/network-rule.js';
import { differing, same } from '../changes.js';
import { conflict, invalid, notFound } from '../refusal.js';
import {
  platform,
  type Platform,
  type PlatformEvent,
  type PlatformRole,
  type PlatformSettings,
} from './platform.js';

const MAX_NETWORKS = 200;

function keepingAnAdmin(state: Platform, event: PlatformEvent): PlatformEvent[] {
  const { admins, suspended } = platform.fold(state, [event]);
  for (const id of admins.keys()) if (!suspended.has(id)) return [event];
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
  networks.sort((a, b) => (a.pattern < b.pattern ? -1 : 1));
  return setNetworks(state, networks);
}

export function removeNetwork(state: Platform, pattern: string): PlatformEvent[] {
  const others = state.networks.filter((each) => each.pattern !== normalHost(pattern));
  if (others.length === state.networks.length) throw notFound('network rule');
  return setNetworks(state, others);
}

export function setPlatformRole(state: Platform, person: string, role: PlatformRole | null) {
  if ((state.roles.get(person) ?? null) === role) return [];
  return keepingAnAdmin(state, { type: 'PlatformRoleChanged', data: { person, role } });
}

export function setSuspended(state: Platform, person: string, suspended: boolean) {
  if (state.suspended.has(person) === suspended) return [];
  const type = suspended ? 'PersonSuspended' : 'PersonReinstated';
  return keepingAnAdmin(state, { type, data: { person } });
}
