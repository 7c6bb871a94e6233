import { streamId, type Recorded } from '../domain/events.js';
import { definitions } from '../domain/server/events.js';
import { eventsIn } from './batch.js';

export const DEFINITION_COLUMNS = 'fingerprint text collate "C" primary key, text text not null';

/** The definitions that `batch` stores. */
export const definitionRows = (batch: readonly Recorded[]) =>
  eventsIn(definitions, batch).map(({ stream, data }) => ({
    fingerprint: streamId(stream),
    text: data.text,
  }));
