import { z } from 'zod';
import { eventType, factLog, type Shape } from '../events.js';

const requestSchema = z.object({
  id: z.string(),
  /** The read models. */
  names: z.array(z.string()).readonly(),
  /** During an upgrade the event is written later than this. */
  requestedAt: z.string(),
});
export type RebuildRequest = Shape<typeof requestSchema>;

const EVENTS = { RebuildRequested: eventType(2, requestSchema) };

/** `mcpledger_rebuild-<id>`: one event. */
export const rebuildRequests = factLog('mcpledger_rebuild', EVENTS, ({ data }) => ({
  action: 'projection.rebuild',
  target: { type: 'rebuild', id: data.id },
}));
