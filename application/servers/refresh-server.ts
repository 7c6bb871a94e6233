import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { textOf } from '../../domain/capability/definition.js';
import { failureSchema } from '../../domain/health/check.js';
import type { Failure } from '../../domain/health/failure.js';
import { Refusal } from '../../domain/refusal.js';
import { withCosmeticApprovals, type IsCosmetic } from '../../domain/review/cosmetic.js';
import { reportSchema, type RefreshTrigger } from '../../domain/server/events.js';
import {
  departures,
  isSign,
  obsolete,
  outdateAll,
  outdateEach,
  recordFailure,
  recordReading,
  withApproval,
  type AnyReading,
} from '../../domain/server/refreshing.js';
import { requireEnabled } from '../../domain/server/registering.js';
import type { ServerRef } from '../../domain/server/server.js';
import { suggestionSchema, suggestionsFor } from '../../domain/server/suggestions.js';
import type { Command } from '../command.js';
import { cosmeticAmong } from '../review/cosmetic.js';
import type { Services } from '../services.js';
import { useCase } from '../use-case.js';
import { recordCheck } from './check-server.js';
import { readServer } from './contact-server.js';
import { decideOnServer, loadServer, onServer } from './server-commands.js';
import { storeDefinitions, unstored } from './store-definitions.js';

export const refreshSchema = z
  .union([
    z.object({
      ok: z.literal(true),
      ...reportSchema.shape,
      suggestions: z.array(suggestionSchema).optional().describe('Settings that it may lack.'),
    }),
    z.object({ ok: z.literal(false), error: failureSchema }),
  ])
  .meta({ id: 'Refresh' });

export type Refreshed = z.output<typeof refreshSchema>;

const SETTINGS_CHANGED: Failure = {
  code: 'settings_problem',
  message:
    'The URL, the credentials or a setting changed while the server was being read. Refresh again.',
};

const SUPERSEDED = 'A reading that began later was recorded first, so this one was discarded.';

/** A change of this many definitions is stored in a moment, and its events fit one append. */
const SMALL_CHANGE = 50;

/** How long the withdrawal of a changed definition waits for the verdicts on the new texts. */
const PATIENCE_MS = 500;

const definitionsIn = (taken: AnyReading) =>
  'reading' in taken
    ? taken.reading.definitions
    : taken.seen.filter((each) => each.text !== undefined);

/** Takes every approved definition that differs out of service, before its new text is recorded. */
async function withdrawDeparted(services: Services, command: Command, taken: AnyReading) {
  // Replicas of the first release stop at the single event, so beside them it is never written.
  const divisible = await services.isBesideFirstRelease();
  const withdrawWith = (outdate: typeof outdateAll) =>
    decideOnServer(services, command, taken.of.server, (state) => outdate(state, taken), {
      divisible,
    });
  await withdrawWith(outdateEach).catch((error: unknown) => {
    if (error instanceof Refusal && error.code === 'too_large') return withdrawWith(outdateAll);
    throw error;
  });
}

/** Gives the reading with its verdicts. If they take long, what differs is withdrawn meanwhile. */
async function withVerdicts(services: Services, command: Command, taken: AnyReading) {
  const judging = services.judge(taken.of.server.id, definitionsIn(taken), async (some) =>
    some.map((each) => ({ ...each, text: textOf(each) })),
  );
  const rating = cosmeticAmong(
    services,
    taken.of,
    'reading' in taken ? taken.reading.definitions : [],
  );
  const both = Promise.all([judging, rating]);
  if (!(await Promise.race([both, sleep(PATIENCE_MS, false, { ref: false })]))) {
    await withdrawDeparted(services, command, taken);
  }
  const [judged, isCosmetic] = await both;
  return 'reading' in taken
    ? { ...taken, reading: { ...taken.reading, definitions: judged }, isCosmetic }
    : { ...taken, seen: [...judged, ...taken.seen.filter((each) => each.text === undefined)] };
}

/**
 * Stores the new texts of a reading, which must come before the events that name them. Unless that
 * takes only a moment, every approved definition that differs is withdrawn first.
 */
async function withdrawAndStore(services: Services, command: Command, taken: AnyReading) {
  const known = await loadServer(services, taken.of.server);
  const departed = departures(known, taken);
  const lot = unstored(known, definitionsIn(taken));
  const lacksText = departed.some((each) => each.found && each.found.text === undefined);
  if (lacksText || Math.max(lot.length, departed.length) > SMALL_CHANGE) {
    await withdrawDeparted(services, command, taken);
  }
  await storeDefinitions(services, command, lot);
}

async function record(
  services: Services,
  command: Command,
  taken: AnyReading & { isCosmetic?: IsCosmetic | undefined },
  serverInfo: string | undefined,
): Promise<Refreshed> {
  await withdrawAndStore(services, command, taken);
  const { before, events } = await decideOnServer(
    services,
    command,
    taken.of.server,
    (state) => {
      const found = 'reading' in taken ? recordReading(state, taken) : recordFailure(state, taken);
      return taken.isCosmetic ? withCosmeticApprovals(state, found, taken.isCosmetic) : found;
    },
    { divisible: true },
  );
  const discarded = obsolete(before.server, taken);
  if (serverInfo && !discarded && services.snapshot.isFresh()) {
    await services.readingRequests.remember(before.server.id, serverInfo);
  }
  if ('failure' in taken) return { ok: false, error: taken.failure };
  const completed = events.find((event) => event.type === 'RefreshCompleted');
  if (completed) {
    const { signs } = completed.data;
    return {
      ok: true,
      ...completed.data,
      suggestions: signs && suggestionsFor(before.server, signs),
    };
  }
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
  trigger: RefreshTrigger,
): Promise<Refreshed> {
  const known = await loadServer(services, ref);
  const { server } = known;
  requireEnabled(server);
  const attempt = { of: known, startedAt: new Date().toISOString(), trigger };
  const { outcome, seen, serverInfo } = await readServer(services, server, withApproval(known));
  const result = outcome.ok ? { reading: outcome.value } : { failure: outcome.failure, seen };
  const taken = await withVerdicts(services, command, { ...attempt, ...result });
  const refreshed = await record(services, command, taken, serverInfo);
  // Replicas of the first release cannot show a check that has a trigger they do not know.
  const shown = isSign(trigger) ? 'refresh' : trigger;
  const readAt = refreshed.ok ? attempt.startedAt : undefined;
  await recordCheck(services, command, server, shown, outcome, { hasListed: true, readAt });
  return refreshed;
}

export const refreshNow = useCase(onServer('deploy_servers'), ({ services, asker, server }) =>
  refreshServer(services, asker, server, 'refresh'),
);
