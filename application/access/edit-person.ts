import { requirePerson } from '../../domain/access/access.js';
import { changeProfile, people, type Profile } from '../../domain/access/person.js';
import { differing } from '../../domain/changes.js';
import { Refusal } from '../../domain/refusal.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';

export async function editPerson(
  { commands, profiles, snapshot }: Services,
  command: Command,
  id: string,
  wanted: Partial<Profile>,
): Promise<Profile> {
  const { name, email } = requirePerson(snapshot.current().access, id);
  const changes = differing<Profile>({ name, email }, wanted);
  const profile = { name, email, ...changes };
  if (Object.keys(changes).length === 0) return profile;
  await profiles.save(id, profile);
  await commands.execute(command, people, id, changeProfile).catch(async (error: unknown) => {
    const wasErasedMeanwhile = error instanceof Refusal && error.kind === 'not_found';
    if (wasErasedMeanwhile) await profiles.erase(id);
    throw error;
  });
  return profile;
}
