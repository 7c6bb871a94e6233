import { ACCESS_AGGREGATES } from '../../domain/access/access-states.js';
import type { Projection } from '../projection.js';
import { foldStates, STATE_COLUMNS } from '../state-table.js';

/** Who is who and who may use what. It is only ever read whole, into a snapshot. */
export const accessProjection: Projection = {
  name: 'access',
  version: 2,
  tables: { access_states: STATE_COLUMNS },
  indexes: ['access_states (position)'],

  async apply(tx, events) {
    for (const kind of ACCESS_AGGREGATES) await foldStates(tx, 'access_states', kind, events);
  },
};
