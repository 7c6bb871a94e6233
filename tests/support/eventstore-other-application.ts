import { EventStoreDBClient, jsonEvent } from '@eventstore/db-client';

const AT_ONCE = 2000;

/** Metadata that another application could have in common with ours. */
export const LOOK_ALIKE = { version: 2, actor: 'a', at: '2026-01-01T00:00:00Z', requestId: 'r' };

/** Another application on the EventStoreDB at `url`. */
export function otherApplication(t, url) {
  const client = EventStoreDBClient.connectionString(url);
  t.teardown(() => client.dispose());
  return {
    client,
    async write(stream, count, { type = 'Sold', data = { n: 1 }, metadata } = {}) {
      for (let left = count; left > 0; left -= AT_ONCE) {
        const length = Math.min(left, AT_ONCE);
        const events = Array.from({ length }, () => jsonEvent({ type, data, metadata }));
        await client.appendToStream(stream, events);
      }
    },
  };
}
