import { z } from 'zod';
import type { Access } from '../access/access.js';
import type { CallRecord } from '../calls/record-schema.js';
import { component, time } from '../fields.js';
import { withServiceState } from '../gateway/selecting.js';
import { LAPSE_CAUSES, type Lapse } from '../oauth/reader.js';
import { needsConnection, termsOf } from '../oauth/terms.js';
import type { Server } from '../server/server.js';
import { outOfService } from '../server/serving.js';
import { DAY_MS } from '../time.js';
import type { HealthStatus } from './check.js';
import { ASKED_FOR, failureLabel } from './failure.js';

/** Each trouble's label, and what mends it. */
const TROUBLES = {
  team_archived: ['Team archived', 'restore the team'],
  provider_unusable: ['Provider missing', 'choose a provider in its settings'],
  sign_in_required: ['Needs sign-in', 'set that up'],
  checks_failing: ['Failing', 'mend the server or its settings'],
  calls_failing: ['Calls failing', 'mend the server or its settings'],
  reader_lapsed: ['Needs authorizing', 'authorize it'],
  reading_failed: ['Reading failed', 'mend the server or its settings, and refresh it'],
} as const;

type TroubleCode = keyof typeof TROUBLES;

/** It holds nothing that the server said, so it suits whoever may know that the server exists. */
export const troubleSchema = component('Trouble', {
  code: z.enum(Object.keys(TROUBLES) as TroubleCode[]),
  label: z.string(),
  message: z.string().describe('What is wrong.'),
  mendedBy: z.enum(['editor', 'platform_admin']).describe("An editor is one of the server's team."),
  remedy: z.string().describe('Who can mend it and how, as a sentence.'),
  since: time.optional(),
});

export type Trouble = z.output<typeof troubleSchema>;

/**
 * How many of a server's latest calls are looked at and how old they may be, and how many in a row
 * must have failed. A tool's own error is often its caller's doing, so those take a longer run.
 */
export const FAILING_CALLS = { lookedAt: 20, withinMs: DAY_MS, run: 3, runOfToolErrors: 10 };

/** The JSON-RPC errors by which a working server refuses bad arguments or an unknown resource. */
const CALLERS_FAULTS = ['-32602', '-32002'];

export type LatestCall = Pick<CallRecord, 'at' | 'kind' | 'capability' | 'outcome' | 'reason'>;

/** What is known of how a server works, besides its settings. */
export interface Observed {
  /** Its last check, which may be of an earlier URL. */
  readonly last: HealthStatus | undefined;
  readonly lapse: Lapse | undefined;
  /** Newest first. */
  readonly calls: readonly LatestCall[];
}

const isFailure = ({ outcome, reason }: LatestCall) =>
  outcome === 'failed' || (outcome === 'error' && !CALLERS_FAULTS.includes(reason ?? ''));

/** The failures since the last call that worked, if they are enough to tell. */
function failingRun(calls: readonly LatestCall[], from: number) {
  const recent = calls.filter(({ at }) => Date.parse(at) >= from);
  const worked = recent.findIndex(({ outcome }) => outcome === 'ok');
  const run = recent
    .slice(0, worked < 0 ? undefined : worked)
    .filter((call) => isFailure(call) || call.outcome === 'tool_error');
  const isTelling =
    run.filter(isFailure).length >= FAILING_CALLS.run ||
    run.length >= FAILING_CALLS.runOfToolErrors;
  return isTelling ? run : undefined;
}

/** The one rule of why a server that is enabled cannot be relied on: the gravest reason, if any. */
export function troubleOf(
  access: Access,
  server: Server,
  { last, lapse, calls }: Observed,
  now: number,
): Trouble | undefined {
  function trouble(code: TroubleCode, message: string, since?: string): Trouble {
    const [label, act] = TROUBLES[code];
    const mendedBy = code === 'team_archived' ? 'platform_admin' : 'editor';
    const who = mendedBy === 'editor' ? `An editor of the team ${server.team}` : 'A platform admin';
    return { code, label, message, mendedBy, remedy: `${who} can ${act}.`, since };
  }

  const stopped = outOfService(withServiceState(access, server));
  if (stopped === 'team_archived') {
    return trouble(stopped, 'Its team is archived, so it is not served, checked or changed.');
  }
  if (stopped) return undefined;
  if (needsConnection(server) && !termsOf(server, access.providers)) {
    return trouble('provider_unusable', 'Its provider was deleted or has other URLs now.');
  }
  const health = last?.endpoint === server.endpoint ? last : undefined;
  const { error, failingSince } = health ?? {};
  if (error?.asksFor && server.auth.mode === 'none') {
    const message = `It asks for ${ASKED_FOR[error.asksFor]}, and none is set up.`;
    return trouble('sign_in_required', message);
  }
  // Without a reader, a refusal is only to be expected.
  if (error && !(lapse && error.code === 'credentials_refused')) {
    const message = `Its last check failed. ${sentence(failureLabel(error))}`;
    return trouble('checks_failing', message, failingSince);
  }
  // Calls that failed before a recovery, or under other settings, say nothing about the present.
  const mendedAt = Date.parse(health?.passingSince ?? '') || 0;
  const run = failingRun(calls, Math.max(mendedAt, now - FAILING_CALLS.withinMs));
  if (run) return trouble('calls_failing', 'Its latest calls have all failed.', run.at(-1)?.at);
  if (lapse) return trouble('reader_lapsed', `${LAPSE_CAUSES[lapse]} So it cannot be read.`);
  if (health?.listingError === undefined) return undefined;
  const why = sentence(failureLabel(health.listingError));
  return trouble('reading_failed', `It answers, but the last attempt to read it failed. ${why}`);
}

const sentence = (label: string) => (label.endsWith('?') ? label : `${label}.`);
