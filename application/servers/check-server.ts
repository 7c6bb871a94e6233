import { streamOf } from '../../domain/events.js';
import {
  CHECKS_KEPT,
  health,
  nextCheck,
  type Check,
  type CheckTrigger,
} from '../../domain/health/check.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { Server, ServerRef } from '../../domain/server/server.js';
import { eventsOf } from '../../domain/upcast.js';
import type { Command } from '../command.js';
import type { EventStore } from '../ports/event-store.js';
import type { Outcome } from '../ports/upstream.js';
import type { Services } from '../services.js';
import { useCase } from '../use-case.js';
import { checkWithoutSignIn, contactServer } from './contact-server.js';
import { loadServer, onServer } from './server-commands.js';

export async function recordCheck(
  { commands }: Services,
  command: Command,
  { id, slug, endpoint }: Server,
  trigger: CheckTrigger,
  outcome: Outcome<unknown>,
): Promise<Check> {
  const { ok, httpStatus } = outcome;
  const error = outcome.ok ? undefined : outcome.failure;
  const requiresSignIn = (ok && httpStatus === 401) || undefined;
  const latencyMs = Math.round(outcome.latencyMs);
  const check = { ok, latencyMs, trigger, httpStatus, error, requiresSignIn };
  const data = { ...check, slug, endpoint };
  await commands.record(command, health, id, (last) => nextCheck(last, data));
  return check;
}

export async function checkServer(
  services: Services,
  command: Command,
  ref: ServerRef,
  trigger: CheckTrigger,
): Promise<Check> {
  const { server } = await loadServer(services, ref);
  requireEnabled(server);
  const outcome =
    server.auth.mode === 'oauth' && trigger === 'scheduled'
      ? await checkWithoutSignIn(services, server, server.auth)
      : await contactServer(services, server, (target) => services.upstream.check(target));
  return recordCheck(services, command, server, trigger, outcome);
}

export const checkNow = useCase(onServer('edit_servers'), ({ services, asker, server }) =>
  checkServer(services, asker, server, 'manual'),
);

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
