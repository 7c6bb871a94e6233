import { webhooks } from '../../domain/webhooks/webhook.js';
import { eventsIn } from '../batch.js';
import type { Projection } from '../projection.js';
import { foldStates, STATE_COLUMNS } from '../state-table.js';

export const webhooksProjection: Projection = {
  name: 'webhooks',
  version: 1,
  tables: { webhook_states: STATE_COLUMNS },
  apply: (tx, batch) => foldStates(tx, 'webhook_states', webhooks, eventsIn(webhooks, batch)),
};
