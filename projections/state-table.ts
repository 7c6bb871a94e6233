import type { ISql } from 'postgres';
import { canonical } from '../domain/canonical.js';
import { type Aggregate, type Event, type Recorded } from '../domain/events.js';
import { eventsIn } from './batch.js';
import { upsertRows } from './rows.js';

/** One row for each stream: its folded state, null when that is nothing, and its last position. */
export const STATE_COLUMNS = `
  stream text collate "C" primary key, position text collate "C" not null, state text`;

/** Folds the events of `aggregate` into a table of `STATE_COLUMNS`. The state must be plain JSON. */
export async function foldStates<State, E extends Event>(
  tx: ISql,
  table: string,
  aggregate: Aggregate<State, E>,
  batch: readonly Recorded[],
) {
  const events = eventsIn(aggregate, batch);
  if (events.length === 0) return;
  const known = await tx<{ stream: string; state: string }[]>`
    select stream, state from ${tx(table)}
    where stream = any(${events.map(({ stream }) => stream)}) and state is not null`;
  const folded = new Map(
    known.map(({ stream, state }) => [stream, { position: '', state: JSON.parse(state) as State }]),
  );
  for (const event of events) {
    const state = aggregate.fold(folded.get(event.stream)?.state ?? aggregate.initial, [event]);
    folded.set(event.stream, { position: event.position, state });
  }
  const rows = Array.from(folded, ([stream, { position, state }]) => ({
    stream,
    position,
    state: state === undefined ? null : canonical(state),
  }));
  await upsertRows(tx, table, ['stream'], rows);
}
