import type { Recorded } from './events.js';

/** The schema version with which events are written. */
export const EVENT_VERSION = 1;

/**
 * Brings a stored event to the present schema: the one place that knows older versions. An event
 * from a newer release is an error, since misreading it could serve what it withdraws.
 */
export function upcast(event: Recorded): Recorded {
  if (event.metadata.version === EVENT_VERSION) return event;
  const { type, stream, metadata } = event;
  throw new Error(`${type} in ${stream} has version ${metadata.version}. Upgrade mcp-ledger.`);
}
