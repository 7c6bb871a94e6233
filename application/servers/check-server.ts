import { health, type Check, type CheckTrigger } from '../../domain/health/check.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { Server, ServerRef } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Outcome } from '../ports/upstream.js';
import type { Services } from '../services.js';
import { loadServer } from './server-commands.js';
import { withTarget } from './target.js';

export async function recordCheck(
  { commands }: Services,
  command: Command,
  { id, slug, endpoint }: Server,
  trigger: CheckTrigger,
  outcome: Outcome<unknown>,
): Promise<Check> {
  const { ok, httpStatus } = outcome;
  const error = outcome.ok ? undefined : outcome.failure;
  const check = { ok, latencyMs: Math.round(outcome.latencyMs), trigger, httpStatus, error };
  const data = { ...check, slug, endpoint };
  await commands.record(command, health, id, { type: 'HealthChecked', data });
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
  const outcome = await withTarget(services.secrets, server, (to) => services.upstream.check(to));
  return recordCheck(services, command, server, trigger, outcome);
}
