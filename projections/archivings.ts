import { teams } from '../domain/access/team.js';
import type { Recorded } from '../domain/events.js';
import { eventsIn } from './batch.js';

/** The events of `batch` that archive a team or restore one. */
export const archivingsIn = (batch: readonly Recorded[]) =>
  eventsIn(teams, batch)
    .filter(({ type }) => type === 'TeamArchived' || type === 'TeamRestored')
    .map((event) => ({ event, archived: event.type === 'TeamArchived' }));
