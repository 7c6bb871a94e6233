import { streamOf } from '../../domain/events.js';
import { CHECKS_KEPT, health, type Check } from '../../domain/health/check.js';
import type { Server } from '../../domain/server/server.js';
import { eventsOf } from '../../domain/upcast.js';
import type { EventStore } from '../ports/event-store.js';

/** The latest checks of the server's present URL, newest first: the end of its health stream. */
export async function latestChecks(store: EventStore, server: Server) {
  const stream = streamOf(health, server.id);
  const last = await store.readLast(stream);
  if (last === undefined) return [];
  const checks: (Check & { at: string })[] = [];
  for await (const batch of store.readStream(
    stream,
    Math.max(0, last.revision + 1 - CHECKS_KEPT),
  )) {
    for (const { data, metadata } of eventsOf(health, batch)) {
      if (data.endpoint === server.endpoint) checks.push({ ...data, at: metadata.at });
    }
  }
  return checks.reverse().slice(0, CHECKS_KEPT);
}
