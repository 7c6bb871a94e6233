// A team's state and the platform's hold rosters: maps by person, which can be very large. So a
// stream's row leaves them out, and each person in them has their own row, `<stream>/<person>`.
import type { ISql } from 'postgres';
import { personNamedBy, type StreamState } from '../../domain/access/access-states.js';
import type { Access } from '../../domain/access/access.js';
import { NO_PLATFORM_ROSTERS, platform } from '../../domain/access/platform.js';
import { NO_TEAM_ROSTERS, teams } from '../../domain/access/team.js';
import {
  streamCategory,
  streamId,
  type Aggregate,
  type Event,
  type Recorded,
} from '../../domain/events.js';
import type { SortedMap } from '../../domain/sorted-map.js';
import { foldStates } from '../state-table.js';

type Fields = Readonly<Record<string, unknown>>;
type Rosters = Readonly<Record<string, SortedMap<unknown>>>;

const EMPTY_ROSTERS = new Map<string, Rosters>([
  [platform.category, NO_PLATFORM_ROSTERS],
  [teams.category, NO_TEAM_ROSTERS],
]);

/** What `make` gives for each of the rosters in `state` that are `named`. */
const eachRoster = (
  named: Rosters,
  state: unknown,
  make: (roster: SortedMap<unknown>, name: string) => unknown,
): Fields =>
  Object.fromEntries(
    Object.entries(named).map(([name, empty]) => [
      name,
      make((state as Rosters | undefined)?.[name] ?? empty, name),
    ]),
  );

/** The rosters of `state`, with `person` in them as their row says. */
const withPerson = (rosters: Rosters, state: unknown, person: string, row: Fields) =>
  eachRoster(rosters, state, (roster, name) => roster.with([[person, row[name]]]));

/**
 * Folds the events of `aggregate` into `table`. A person's place in the rosters depends only on the
 * events that name them, and nothing else depends on it, so each row is folded by itself.
 */
export async function foldWithRosters(
  tx: ISql,
  table: string,
  aggregate: Aggregate<unknown, Event>,
  events: readonly Recorded[],
) {
  const rosters = EMPTY_ROSTERS.get(aggregate.category);
  if (rosters === undefined) return foldStates(tx, table, aggregate, events);
  const leftOut = eachRoster(rosters, undefined, () => undefined);
  const foldStream = (row: unknown, some: readonly Event[]) => {
    const state = aggregate.fold(row && { ...row, ...rosters }, some);
    return state && { ...state, ...leftOut };
  };
  const foldPerson = (first: Fields, some: readonly Event[]) =>
    some.reduce((row, event) => {
      const person = personNamedBy(event) ?? '';
      const state = aggregate.fold(withPerson(rosters, undefined, person, row), [event]);
      return eachRoster(rosters, state, (roster) => roster.get(person));
    }, first);
  const byPerson = events.flatMap((event) => {
    const person = personNamedBy(event);
    return person === undefined ? [] : [{ ...event, stream: `${event.stream}/${person}` }];
  });
  await foldStates(tx, table, { initial: aggregate.initial, fold: foldStream }, events);
  await foldStates(tx, table, { initial: {}, fold: foldPerson }, byPerson);
}

/** The whole states that `rows` make of those in `access`. A stream's row precedes its people's. */
export function joinRosters(access: Access, rows: readonly StreamState[]): StreamState[] {
  const joined = new Map<string, { stream: string; state: unknown; named: string[] }>();
  for (const row of rows) {
    const [stream = '', person] = row.stream.split('/');
    const category = streamCategory(stream);
    const rosters = EMPTY_ROSTERS.get(category);
    if (rosters === undefined) {
      joined.set(stream, { ...row, named: [] });
      continue;
    }
    const held = category === teams.category ? access.teams.get(streamId(stream)) : access.platform;
    const { state, named } = joined.get(stream) ?? { state: held, named: [] as string[] };
    if (person !== undefined) named.push(person);
    const whole =
      person === undefined
        ? row.state && { ...row.state, ...eachRoster(rosters, state, (roster) => roster) }
        : state && { ...state, ...withPerson(rosters, state, person, row.state as Fields) };
    joined.set(stream, { stream, state: whole, named });
  }
  return [...joined.values()];
}
