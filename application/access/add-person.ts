import { randomUUID } from 'node:crypto';
import { addPerson as add, people, type Profile } from '../../domain/access/person.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

/** Gives the new person's id. They have no role and no credential. A taken address is refused. */
export async function addPerson(
  { commands, profiles }: Services,
  command: Command,
  profile: Profile,
) {
  const id = randomUUID();
  // The profile comes first: it reserves the address, and the event makes replicas read it.
  await profiles.save(id, profile);
  await commands
    .execute(command, people, id, (person) => add(person, id))
    .catch(async (error: unknown) => {
      await profiles.erase(id);
      throw error;
    });
  return id;
}
