import type { ISql } from 'postgres';
import { canonical } from '../domain/canonical.js';
import type { Aggregate, Event, Recorded } from '../domain/events.js';
import { findRows, parseState, upsertRows, type Row } from './rows.js';

/** One row for each stream: its folded state, null when that is nothing, and its last position. */
export const STATE_COLUMNS = `
  stream text collate "C" primary key, position text collate "C" not null, state text`;

/**
 * Folds `events` into a table of `STATE_COLUMNS`, and of any `more` that follow from a state. The
 * state must be plain JSON.
 */
export async function foldStates<State, E extends Event>(
  tx: ISql,
  table: string,
  { initial, fold }: Pick<Aggregate<State, E>, 'initial' | 'fold'>,
  events: readonly Recorded<E>[],
  more?: (state: State) => Row,
) {
  const streams = Array.from(new Set(events.map(({ stream }) => stream)), (stream) => ({ stream }));
  const output = "stream, coalesce(state, 'null') as state";
  const known = await findRows<{ stream: string; state: string }>(tx, table, output, streams);
  const folded = new Map(
    known.map((row) => [row.stream, { position: '', state: parseState<State>(row) }]),
  );
  for (const event of events) {
    const state = fold(folded.get(event.stream)?.state ?? initial, [event]);
    folded.set(event.stream, { position: event.position, state });
  }
  const rows = Array.from(folded, ([stream, { position, state }]) => ({
    stream,
    position,
    state: state === undefined ? null : canonical(state),
    ...more?.(state),
  }));
  await upsertRows(tx, table, ['stream'], rows);
}
