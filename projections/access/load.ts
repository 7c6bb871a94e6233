import type { ISql } from 'postgres';
import type { Profiles } from '../../application/ports/profiles.js';
import { statesOf, withStates, type StreamState } from '../../domain/access/access-states.js';
import type { Access } from '../../domain/access/access.js';
import { people } from '../../domain/access/person.js';
import type { Position } from '../../domain/events.js';

export async function loadAccessChanges(tx: ISql, since: Position): Promise<StreamState[]> {
  const rows = await tx<{ stream: string; state: string | null }[]>`
    select stream, state from access_states where position > ${since}`;
  return rows.map(({ stream, state }) => ({
    stream,
    state: JSON.parse(state ?? 'null') as unknown,
  }));
}

export async function applyAccessChanges(
  access: Access,
  changes: readonly StreamState[],
  profiles: Profiles,
): Promise<Access> {
  const names = await profiles.load(statesOf(people, changes).map(([id]) => id));
  return withStates(access, changes, names);
}
