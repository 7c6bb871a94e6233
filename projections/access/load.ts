import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ISql } from 'postgres';
import type { Profiles } from '../../application/ports/profiles.js';
import { statesOf, withoutEnded, withStates } from '../../domain/access/access-states.js';
import type { Access } from '../../domain/access/access.js';
import { people } from '../../domain/access/person.js';
import type { Position } from '../../domain/events.js';
import { parseState, together } from '../rows.js';
import { joinRosters } from './rosters.js';

/** Requests have their turn after this many rows or ended credentials. */
const ROWS_AT_ONCE = 500;

interface StateRow {
  readonly stream: string;
  readonly state: string;
}

/** How far the access rules go: up to a position, without the credentials that ended by a time. */
interface Extent {
  readonly position: Position;
  readonly time: number;
}

/** The rows that take the access rules `from` one extent `to` another. */
export async function readAccessChanges(tx: ISql, from: Extent, to: Extent): Promise<StateRow[]> {
  const select = (table: string) => tx`select stream, coalesce(state, 'null') as state
    from ${tx(table)}`;
  // With both ends given, the planner takes the index even before the table has statistics.
  const isChanged = () => tx`position > ${from.position} and position <= ${to.position}`;
  // A clock that was set back revives the credentials that it had made expire.
  const isRevived = () => tx`ends_at > ${to.time} and ends_at <= ${from.time}`;
  const credentials = (condition: ReturnType<typeof isChanged>) =>
    tx<StateRow[]>`${select('access_credentials')} where state is not null and ${condition}`;
  const rows = await together(
    () => tx<StateRow[]>`${select('access_states')} where ${isChanged()} order by stream`,
    () => credentials(from.position === '' ? tx`ends_at > ${to.time}` : isChanged()),
    async () => (to.time < from.time ? credentials(isRevived()) : []),
  );
  return rows.flat();
}

/** `base` with `rows`, and without the credentials that have ended by `now`. */
export async function withAccessChanges(
  base: Access,
  rows: readonly StateRow[],
  profiles: Profiles,
  now: number,
) {
  let access = base;
  for (let first = 0; first < rows.length; first += ROWS_AT_ONCE) {
    if (first > 0) await nextTurn();
    const parsed = rows
      .slice(first, first + ROWS_AT_ONCE)
      .map((row) => ({ stream: row.stream, state: parseState<unknown>(row) }));
    const states = joinRosters(access, parsed);
    const names = await profiles.load(statesOf(people, states).map(([id]) => id));
    access = withStates(access, states, names);
  }
  for (; ; await nextTurn()) {
    const { size } = access.credentials;
    access = withoutEnded(access, now, ROWS_AT_ONCE);
    if (size - access.credentials.size < ROWS_AT_ONCE) return access;
  }
}
