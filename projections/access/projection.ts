import { credentials } from '../../domain/access/credential.js';
import { people } from '../../domain/access/person.js';
import { platform } from '../../domain/access/platform.js';
import { teams } from '../../domain/access/team.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { providers } from '../../domain/oauth/provider.js';
import type { Projection } from '../projection.js';
import { foldStates, STATE_COLUMNS } from '../state-table.js';

/** Who is who and who may use what. It is only ever read whole, into a snapshot. */
export const accessProjection: Projection = {
  name: 'access',
  version: 1,
  tables: { access_states: STATE_COLUMNS },
  indexes: ['access_states (position)'],

  async apply(tx, events) {
    await foldStates(tx, 'access_states', platform, events);
    await foldStates(tx, 'access_states', people, events);
    await foldStates(tx, 'access_states', teams, events);
    await foldStates(tx, 'access_states', credentials, events);
    await foldStates(tx, 'access_states', gateways, events);
    await foldStates(tx, 'access_states', providers, events);
  },
};
