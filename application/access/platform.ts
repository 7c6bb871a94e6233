import { requirePerson, type Access } from '../../domain/access/access.js';
import { isActiveAdmin } from '../../domain/access/permissions.js';
import * as decide from '../../domain/access/platform-decisions.js';
import {
  platform,
  PLATFORM_ID,
  type Platform,
  type PlatformEvent,
} from '../../domain/access/platform.js';
import { forbidden } from '../../domain/refusal.js';
import { asPlatformAdmin, useCase } from '../use-case.js';

/** A use case that is one decision on the platform. It gives the access rules as that left them. */
const platformDecision = <Input extends unknown[]>(
  decision: (state: Platform, ...input: Input) => PlatformEvent[],
  checkSubject?: (access: Access, subject: NoInfer<Input>[0]) => unknown,
) =>
  useCase(asPlatformAdmin, async ({ services, asker }, ...input: Input) => {
    checkSubject?.(asker.access, input[0]);
    const { state } = await services.commands.execute(asker, platform, PLATFORM_ID, (current) => {
      // The state that is decided on must agree, so two admins cannot remove each other at once.
      if (!isActiveAdmin({ ...asker.access, platform: current }, asker.actor)) {
        throw forbidden('You are no longer a platform admin.');
      }
      return decision(current, ...input);
    });
    return { ...asker.access, platform: state };
  });

export const changePlatformSettings = platformDecision(decide.changePlatformSettings);
export const allowNetwork = platformDecision(decide.allowNetwork);
export const removeNetwork = platformDecision(decide.removeNetwork);
export const setPlatformRole = platformDecision(decide.setPlatformRole, requirePerson);
export const setSuspended = platformDecision(decide.setSuspended, requirePerson);
