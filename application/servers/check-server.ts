import { streamOf } from '../../domain/events.js';
import {
  CHECKS_KEPT,
  health,
  nextCheck,
  type Check,
  type CheckTrigger,
  type HealthStatus,
} from '../../domain/health/check.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { Server, ServerRef } from '../../domain/server/server.js';
import { eventsOf } from '../../domain/upcast.js';
import type { Command } from '../command.js';
import type { EventStore } from '../ports/event-store.js';
import type { Outcome } from '../ports/upstream.js';
import type { Services } from '../services.js';
import { useCase } from '../use-case.js';
import { checkWithoutSignIn, contactServer, readServer } from './contact-server.js';
import { loadServer, onServer } from './server-commands.js';

export async function recordCheck(
  { commands }: Services,
  command: Command,
  { id, slug, endpoint }: Server,
  trigger: CheckTrigger,
  outcome: Outcome<unknown>,
  { hasListed, readAt }: { hasListed: boolean; readAt?: string | undefined },
): Promise<Check> {
  const { ok, httpStatus } = outcome;
  const error = outcome.ok ? undefined : outcome.failure;
  const requiresSignIn = (ok && httpStatus === 401) || undefined;
  const latencyMs = Math.round(outcome.latencyMs);
  const check = { ok, latencyMs, trigger, httpStatus, error, requiresSignIn };
  const data = { ...check, slug, endpoint, readAt };
  await commands.record(command, health, id, (last) => nextCheck(last, data, hasListed), {
    shownBy: 'health',
  });
  return check;
}

/** Lists the server as a reading would, and records only whether that worked. */
async function checkByListing(
  services: Services,
  command: Command,
  server: Server,
  trigger: CheckTrigger,
) {
  requireEnabled(server);
  const { outcome } = await readServer(services, server, []);
  return recordCheck(services, command, server, trigger, outcome, { hasListed: true });
}

export const checkNow = useCase(onServer('edit_servers'), ({ services, asker, server }) =>
  checkByListing(services, asker, server, 'manual'),
);

/** A scheduled check without drift watch is a handshake, unless only a listing can show recovery. */
export async function checkUnwatched(services: Services, command: Command, ref: ServerRef) {
  const { server } = await loadServer(services, ref);
  requireEnabled(server);
  const { auth } = server;
  const last = await services.commands.last(health, server.id);
  if (auth.mode !== 'oauth' && last?.data.listingError) {
    return checkByListing(services, command, server, 'scheduled');
  }
  const outcome =
    auth.mode === 'oauth'
      ? await checkWithoutSignIn(services, server, auth)
      : await contactServer(services, server, (target) => services.upstream.check(target));
  return recordCheck(services, command, server, 'scheduled', outcome, { hasListed: false });
}

/** The latest checks of the server's present URL, newest first: the end of its health stream. */
export async function latestChecks(store: EventStore, server: Server) {
  const stream = streamOf(health, server.id);
  const last = await store.readLast(stream);
  if (last === undefined) return [];
  const checks: (Check & { at: string })[] = [];
  const from = Math.max(0, last.revision + 1 - CHECKS_KEPT);
  for await (const batch of store.readStream(stream, from)) {
    for (const { data, metadata } of eventsOf(health, batch)) {
      if (data.endpoint === server.endpoint) checks.push({ ...data, at: metadata.at });
    }
  }
  return checks.reverse().slice(0, CHECKS_KEPT);
}

async function trimStream(store: EventStore, stream: string, before: string) {
  const firstShown = ((await store.readLast(stream))?.revision ?? 0) + 1 - CHECKS_KEPT;
  if (firstShown <= 0) return;
  for await (const checks of store.readStream(stream)) {
    const end = checks.findIndex(
      (each) => each.revision > firstShown || each.metadata.at >= before,
    );
    const old = end === -1 ? checks : checks.slice(0, end);
    // The newest of the old checks stays, so that a rebuild takes no recent check for the first.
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
