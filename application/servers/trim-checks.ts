import { streamOf } from '../../domain/events.js';
import { CHECKS_KEPT, health, type HealthStatus } from '../../domain/health/check.js';
import type { EventStore } from '../ports/event-store.js';

async function trimStream(store: EventStore, stream: string, before: string) {
  const firstShown = ((await store.readLast(stream))?.revision ?? 0) + 1 - CHECKS_KEPT;
  if (firstShown <= 0) return;
  for await (const checks of store.readStream(stream)) {
    const end = checks.findIndex(
      (each) => each.revision > firstShown || each.metadata.at >= before,
    );
    const old = end === -1 ? checks : checks.slice(0, end);
    // The last of the old ones stays, so that a rebuild takes nothing recent for a beginning.
    const kept = old.at(-1);
    if (kept && old.length > 1) await store.trim(stream, kept.revision);
    if (end !== -1) return;
  }
}

/**
 * Removes the checks that are older than `retentionMs`, except the latest of each server. Age is
 * counted back from the latest check of all, since read models too tell time only by the log.
 */
export async function trimChecks(
  store: EventStore,
  statuses: ReadonlyMap<string, HealthStatus>,
  retentionMs: number,
  signal: AbortSignal,
) {
  const latest = [...statuses.values()].reduce((time, { at }) => Math.max(time, Date.parse(at)), 0);
  const before = new Date(Math.max(0, Math.min(latest, Date.now()) - retentionMs)).toISOString();
  for (const id of statuses.keys()) {
    if (!signal.aborted) await trimStream(store, streamOf(health, id), before);
  }
}
