// Every projection is given the same batch, so what they all ask of it is worked out once.
import { platform } from '../domain/access/platform.js';
import { teams } from '../domain/access/team.js';
import {
  streamCategory,
  streamId,
  type Aggregate,
  type Event,
  type Recorded,
} from '../domain/events.js';
import { definitions } from '../domain/server/events.js';
import { readEvent } from '../domain/streams.js';

type Batch = readonly Recorded[];

function oncePerBatch<Result>(work: (batch: Batch) => Result) {
  const results = new WeakMap<Batch, Result>();
  return (batch: Batch) => {
    const result = results.get(batch) ?? work(batch);
    results.set(batch, result);
    return result;
  };
}

/** The events of our aggregates, upcast and validated. It throws if one is unreadable. */
export const upcastBatch = oncePerBatch((batch): Batch =>
  batch.map(readEvent).filter((event) => event !== undefined),
);

const byCategory = oncePerBatch((batch) => {
  const groups = new Map<string, Recorded[]>();
  for (const event of batch) {
    const category = streamCategory(event.stream);
    const group = groups.get(category);
    if (group) group.push(event);
    else groups.set(category, [event]);
  }
  return groups;
});

/** The events of `batch` that belong to streams of `aggregate`. */
export const eventsIn = <State, E extends Event>(aggregate: Aggregate<State, E>, batch: Batch) =>
  (byCategory(batch).get(aggregate.category) ?? []) as unknown as readonly Recorded<E>[];

/** The events of `batch` that archive a team or restore one. */
export const archivingsIn = (batch: readonly Recorded[]) =>
  eventsIn(teams, batch)
    .filter(({ type }) => type === 'TeamArchived' || type === 'TeamRestored')
    .map((event) => ({ event, archived: event.type === 'TeamArchived' }));

/** The events of `batch` that set what teams' gateways serve of their own servers. */
export const ownServersIn = (batch: readonly Recorded[]) =>
  eventsIn(platform, batch).flatMap((event) => {
    const setting = event.type === 'PlatformSettingsChanged' ? event.data.ownServers : undefined;
    return setting ? { event, setting } : [];
  });

export const DEFINITION_COLUMNS = 'fingerprint text collate "C" primary key, text text not null';

/** The definitions that `batch` stores. */
export const definitionRows = (batch: readonly Recorded[]) =>
  eventsIn(definitions, batch).map(({ stream, data }) => ({
    fingerprint: streamId(stream),
    text: data.text,
  }));
