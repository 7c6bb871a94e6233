import { health, nextCheck, type Check, type CheckTrigger } from '../../domain/health/check.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { Server, ServerRef } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Outcome } from '../ports/upstream.js';
import type { Services } from '../services.js';
import { loadServer } from './server-commands.js';
import { checkWithoutSignIn, contactServer } from './contact-server.js';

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
