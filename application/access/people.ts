import { randomUUID } from 'node:crypto';
import { requirePerson, teamsOf } from '../../domain/access/access.js';
import {
  addPerson as add,
  changeProfile,
  emailTaken,
  erase,
  people,
  profileSaved,
  type Person,
  type Profile,
} from '../../domain/access/person.js';
import { setPlatformRole, setSuspended } from '../../domain/access/platform-decisions.js';
import { platform, PLATFORM_ID } from '../../domain/access/platform.js';
import { dropMember, requireAnotherOwner } from '../../domain/access/team-decisions.js';
import { teams } from '../../domain/access/team.js';
import { differing } from '../../domain/changes.js';
import { dropGrant } from '../../domain/gateway/gateway-decisions.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { existing } from '../../domain/refusal.js';
import type { Command } from '../command.js';
import { disconnectPerson } from '../oauth/disconnect.js';
import type { Services } from '../services.js';
import { asPlatformAdmin, useCase } from '../use-case.js';
import { revokeCredentials } from './credentials.js';
import { dropInvitations } from './invitations.js';

/**
 * Gives the new person's id. The profile is saved first, since it reserves the address. One that is
 * left without its event names nobody, and the next attempt with that address takes it up.
 */
export async function createPerson(
  { commands, profiles }: Services,
  command: Command,
  profile: Profile,
) {
  const id = (await profiles.holderOf(profile.email)) ?? randomUUID();
  if ((await commands.load(people, id)).state) throw emailTaken();
  await profiles.save(id, profile);
  const { events } = await commands.execute(command, people, id, (person) => add(person, id));
  if (events.length === 0) throw emailTaken();
  return id;
}

/** The audit entry comes first, so no profile changes without one. */
export async function updateProfile(
  { commands, profiles }: Services,
  command: Command,
  { id, name, email }: Person & Profile,
  wanted: Partial<Profile>,
): Promise<Profile> {
  const changes = differing<Profile>({ name, email }, wanted);
  if (Object.keys(changes).length === 0) return { name, email };
  if (((await profiles.holderOf(changes.email)) ?? id) !== id) throw emailTaken();
  await commands.execute(command, people, id, changeProfile);
  await profiles.update(id, changes);
  await commands.record(command, people, id, profileSaved(id));
  return { name, email, ...changes };
}

export const addPerson = useCase(asPlatformAdmin, ({ services, asker }, profile: Profile) =>
  createPerson(services, asker, profile),
);

export const editPerson = useCase(
  asPlatformAdmin,
  async ({ services, asker }, id: string, wanted: Partial<Profile>) => {
    const person = requirePerson(asker.access, id);
    return { ...person, ...(await updateProfile(services, asker, person, wanted)) };
  },
);

/**
 * Leaves nothing of a person but their id in the log. They are suspended first, so an erasure that
 * is cut short leaves them locked out, and repeating it finishes the job.
 */
export const erasePerson = useCase(asPlatformAdmin, async ({ services, asker }, id: string) => {
  const { commands, profiles, addresses } = services;
  const { access } = asker;
  const person = existing(access.people.get(id), 'person');
  const memberships = teamsOf(access, { type: 'user', id });
  for (const team of memberships) requireAnotherOwner(team, id);

  await commands.execute(asker, platform, PLATFORM_ID, (state) => [
    ...setSuspended(state, id, true),
    ...setPlatformRole(state, id, null),
  ]);
  for (const { slug } of memberships) {
    await commands.execute(asker, teams, slug, (team) => dropMember(team, id));
  }
  for (const granting of access.gateways.by('grantee').inGroup(id)) {
    await commands.execute(asker, gateways, granting.slug, (gateway) => dropGrant(gateway, id));
  }
  await revokeCredentials(services, asker, id);
  await disconnectPerson(services, id);
  const invitations = person.email === undefined ? [] : await addresses.sentTo(person.email);
  await dropInvitations(services, asker, invitations, 'revoked');
  await profiles.erase(id);
  await commands.execute(asker, people, id, erase);
});
