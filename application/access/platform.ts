import { randomUUID, scryptSync } from 'node:crypto';
import { isActiveAdmin } from '../../domain/access/permissions.js';
import { addPerson, people } from '../../domain/access/person.js';
import * as decide from '../../domain/access/platform-decisions.js';
import {
  platform,
  PLATFORM_ID,
  type Platform,
  type PlatformEvent,
} from '../../domain/access/platform.js';
import { forbidden } from '../../domain/refusal.js';
import { systemCommand } from '../command.js';
import type { Services } from '../services.js';
import { asPlatformAdmin, useCase, type Asked } from '../use-case.js';
import { issueCredential, newSecret } from './credentials.js';

/** Decides on the platform, and gives the access rules as that left them. */
export async function decideOnPlatform(
  { services, asker }: Asked,
  decision: (state: Platform) => PlatformEvent[],
) {
  const { state } = await services.commands.execute(asker, platform, PLATFORM_ID, (current) => {
    // The state that is decided on must agree, so two admins cannot remove each other at once.
    if (!isActiveAdmin({ ...asker.access, platform: current }, asker.actor)) {
      throw forbidden('You are no longer a platform admin.');
    }
    return decision(current);
  });
  return { ...asker.access, platform: state };
}

/** A use case that is one decision on the platform. */
const platformDecision = <Input extends unknown[]>(
  decision: (state: Platform, ...input: Input) => PlatformEvent[],
) =>
  useCase(asPlatformAdmin, (asked, ...input: Input) =>
    decideOnPlatform(asked, (state) => decision(state, ...input)),
  );

export const changePlatformSettings = platformDecision(decide.changePlatformSettings);
export const allowNetwork = platformDecision(decide.allowNetwork);
export const removeNetwork = platformDecision(decide.removeNetwork);

/** A UUID that replicas with the same token agree on, and from which the token cannot be had. */
const derivedId = (token: string) =>
  scryptSync(token, 'mcp-ledger first admin', 16)
    .toString('hex')
    .replace(/^(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-8$3-8$4-');

/**
 * Gives an empty installation its first admin, and returns their token if it did. The platform's
 * event comes last, so a start that is cut short leaves the installation empty for the next one.
 */
export async function bootstrap(services: Services, given?: string) {
  const { commands, profiles } = services;
  if ((await commands.load(platform, PLATFORM_ID)).state.installationId) return undefined;
  const command = systemCommand();
  const secret = given ?? newSecret('token');
  const admin = derivedId(secret);
  await profiles.save(admin, { name: 'First admin' });
  await commands.execute(command, people, admin, (person) => addPerson(person, admin));
  const holder = { type: 'user', id: admin } as const;
  await issueCredential(
    services,
    command,
    { kind: 'token', holder, name: 'First token' },
    { id: admin, secret },
  );
  const { events } = await commands.execute(command, platform, PLATFORM_ID, (state) =>
    decide.initialise(state, { installationId: randomUUID(), admin }),
  );
  return events.length > 0 ? { admin, token: secret } : undefined;
}
