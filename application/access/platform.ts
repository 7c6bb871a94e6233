import { requirePerson } from '../../domain/access/access.js';
import { isActiveAdmin } from '../../domain/access/permissions.js';
import * as decide from '../../domain/access/platform-decisions.js';
import {
  platform,
  PLATFORM_ID,
  type Platform,
  type PlatformEvent,
  type PlatformRole,
  type PlatformSettings,
} from '../../domain/access/platform.js';
import type { NetworkRule } from '../../domain/address/address-policy.js';
import { forbidden } from '../../domain/refusal.js';
import { asPlatformAdmin, useCase, type Asked } from '../use-case.js';

/** Gives the access rules with the platform as the decision left it. */
async function change({ services, asker }: Asked, decision: (state: Platform) => PlatformEvent[]) {
  const { state } = await services.commands.execute(asker, platform, PLATFORM_ID, (current) => {
    // Judged again by the state that is decided on, so two admins cannot remove each other at once.
    if (!isActiveAdmin({ ...asker.access, platform: current }, asker.actor)) {
      throw forbidden('You are no longer a platform admin.');
    }
    return decision(current);
  });
  return { ...asker.access, platform: state };
}

export const changePlatformSettings = useCase(
  asPlatformAdmin,
  (asked, wanted: Partial<PlatformSettings>) =>
    change(asked, (state) => decide.changePlatformSettings(state, wanted)),
);

export const allowNetwork = useCase(asPlatformAdmin, (asked, rule: NetworkRule) =>
  change(asked, (state) => decide.allowNetwork(state, rule)),
);

export const removeNetwork = useCase(asPlatformAdmin, (asked, pattern: string) =>
  change(asked, (state) => decide.removeNetwork(state, pattern)),
);

export const setPlatformRole = useCase(
  asPlatformAdmin,
  (asked, id: string, role: PlatformRole | null) => {
    requirePerson(asked.asker.access, id);
    return change(asked, (state) => decide.setPlatformRole(state, id, role));
  },
);

export const setSuspended = useCase(asPlatformAdmin, (asked, id: string, suspended: boolean) => {
  requirePerson(asked.asker.access, id);
  return change(asked, (state) => decide.setSuspended(state, id, suspended));
});
