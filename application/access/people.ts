import { randomUUID } from 'node:crypto';
import { requirePerson } from '../../domain/access/access.js';
import {
  addPerson as add,
  changeProfile,
  emailTaken,
  people,
  profileSaved,
  type Person,
  type Profile,
} from '../../domain/access/person.js';
import { differing } from '../../domain/changes.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { asPlatformAdmin, useCase } from '../use-case.js';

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
