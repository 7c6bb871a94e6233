import type { CheckTrigger } from '../../domain/health/check.js';
import type { Failure } from '../../domain/health/failure.js';
import { definitions } from '../../domain/server/definition-stream.js';
import type { RefreshReport } from '../../domain/server/events.js';
import {
  obsolete,
  recordFailure,
  recordReading,
  type TakenReading,
} from '../../domain/server/refreshing.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { recordCheck } from './check-server.js';
import { decideOnServer, loadServer } from './server-commands.js';
import { readServer } from './contact-server.js';

export type Refreshed =
  ({ readonly ok: true } & RefreshReport) | { readonly ok: false; readonly error: Failure };

const SETTINGS_CHANGED: Failure = {
  code: 'settings_problem',
  message: 'The URL or the credentials changed while the server was being read. Refresh again.',
};

const SUPERSEDED = 'A reading that began later was recorded first, so this one was discarded.';

async function storeDefinitions(
  { commands }: Services,
  command: Command,
  { capabilities }: Registered,
  { reading }: TakenReading,
) {
  const stored = new Set(Array.from(capabilities.values(), ({ fingerprint }) => fingerprint));
  const lot = reading.definitions
    .filter(({ fingerprint }) => !stored.has(fingerprint))
    .map(
      ({ fingerprint, text }) =>
        [fingerprint, { type: 'DefinitionStored', data: { text } }] as const,
    );
  await commands.recordEachOnce(command, definitions, lot);
}

async function record(
  services: Services,
  command: Command,
  known: Registered,
  taken: TakenReading,
): Promise<Refreshed> {
  await storeDefinitions(services, command, known, taken);
  const { before, events } = await decideOnServer(
    services,
    command,
    known.server,
    (state) => recordReading(state, taken),
    { divisible: true },
  );
  const completed = events.find((event) => event.type === 'RefreshCompleted');
  if (completed) return { ok: true, ...completed.data };
  const discarded = obsolete(before.server, taken);
  if (discarded === 'settings_changed') return { ok: false, error: SETTINGS_CHANGED };
  const nothing = { added: 0, changed: 0, gone: 0, skipped: 0, skips: [] };
  const warnings = discarded ? [SUPERSEDED] : [];
  return { ok: true, listed: before.capabilities.size, ...nothing, warnings };
}

/** Reads a server and records what differs. What changed is withdrawn before this resolves. */
export async function refreshServer(
  services: Services,
  command: Command,
  ref: ServerRef,
  trigger: CheckTrigger,
): Promise<Refreshed> {
  const known = await loadServer(services, ref);
  const { server } = known;
  requireEnabled(server);
  const startedAt = new Date().toISOString();
  const outcome = await readServer(services, server);
  let refreshed: Refreshed;
  if (outcome.ok) {
    const taken = { reading: outcome.value, of: server, startedAt, trigger };
    refreshed = await record(services, command, known, taken);
  } else {
    await decideOnServer(services, command, ref, () => recordFailure(trigger, outcome.failure));
    refreshed = { ok: false, error: outcome.failure };
  }
  await recordCheck(services, command, server, trigger, outcome);
  return refreshed;
}
