import {
  capabilityKey,
  isProvisional,
  NOT_CHECKED,
  type CapabilityRef,
  type Listed,
  type Reading,
} from '../capability/capability.js';
import type { Sighting } from '../capability/listing.js';
import { same } from '../changes.js';
import type { Failure } from '../health/failure.js';
import { coverageAt, firstSeen, type Coverage } from '../release/coverage.js';
import { readingTerms } from './allowances.js';
import { OUTDATED, type Capability } from './capability-state.js';
import { SIGNS, type RefreshTrigger, type ServerEvent } from './events.js';
import type { Registered, Server } from './server.js';

const READER_CHANGED =
  'The server was read as another person than last time. What is added, changed or gone may only reflect what each of them is allowed to see.';

/** The circumstances in which a server was read. */
export interface Attempt {
  /** The server as it stood when the reading began. */
  readonly of: Registered;
  readonly startedAt: string;
  readonly trigger: RefreshTrigger;
}

/** Releases count as they stand when the reading is recorded, by the time at which it began. */
const timeOf = ({ startedAt }: Attempt) => Date.parse(startedAt);

interface TakenReading extends Attempt {
  readonly reading: Reading;
}

interface FailedReading extends Attempt {
  readonly failure: Failure;
  /** What the reading did show of the capabilities that have an approval. */
  readonly seen: readonly Sighting[];
}

export type AnyReading = TakenReading | FailedReading;

export const isSign = (trigger: RefreshTrigger): trigger is (typeof SIGNS)[number] =>
  SIGNS.some((sign) => sign === trigger);

/** Nobody asks for drift watch's readings, so they are recorded only if something differs. */
const isDriftWatch = (trigger: RefreshTrigger) => trigger === 'scheduled' || isSign(trigger);

/** Why a reading no longer says anything about the server, if so. */
export function obsolete(
  server: Server,
  { of: { server: of }, startedAt }: Attempt,
): 'settings_changed' | 'superseded' | undefined {
  if (server.endpoint !== of.endpoint || !same(server.auth, of.auth)) return 'settings_changed';
  if (!same(readingTerms(server), readingTerms(of))) return 'settings_changed';
  if (server.reader?.person !== of.reader?.person) return 'settings_changed';
  // Clocks only order readings that overlapped, so a replica whose clock is ahead cannot make
  // the others discard what they read afterwards.
  const overlapped = server.readings > of.readings;
  return overlapped && (server.readAt ?? '') > startedAt ? 'superseded' : undefined;
}

const listed = ({ kind, name, fingerprint, invalid }: Listed): Listed =>
  invalid === undefined ? { kind, name, fingerprint } : { kind, name, fingerprint, invalid };

const changeTo = (found: Listed, cause?: 'outdated' | 'rejudged'): ServerEvent => ({
  type: 'CapabilityChanged',
  data: { ...listed(found), ...(cause && { cause }) },
});

/** What was found, with the release under which it is approved if that is what approves it. */
function underRelease(state: Registered, found: Listed, covered: Coverage) {
  const isApproved = state.capabilities.get(capabilityKey(found))?.approved === found.fingerprint;
  const release = isApproved ? undefined : covered(found);
  return { ...listed(found), ...(release !== undefined && { release }) };
}

export const withApproval = ({ capabilities }: Registered) =>
  [...capabilities.values()].filter(
    ({ approved, teamApproved }) => (approved ?? teamApproved) !== undefined,
  );

/**
 * The capabilities with an approval that a reading shows to differ, each with what was `found` in
 * its place. Only a whole reading shows that something is gone.
 */
export function departures(state: Registered, taken: AnyReading) {
  if (obsolete(state.server, taken)) return [];
  const isWhole = 'reading' in taken;
  const seen = isWhole ? taken.reading.definitions : taken.seen;
  const byKey = new Map<string, Sighting>(seen.map((each) => [capabilityKey(each), each]));
  return withApproval(state)
    .map((known) => ({ known, found: byKey.get(capabilityKey(known)) }))
    .filter(({ known: { fingerprint, approved }, found }) =>
      found ? found.fingerprint !== fingerprint && found.fingerprint !== approved : isWhole,
    );
}

/** What changes to a text that a release approves stays in service until that is recorded. */
function toOutdate(state: Registered, taken: AnyReading) {
  const covered = coverageAt(state, timeOf(taken));
  return departures(state, taken).flatMap(({ known, found }) =>
    known.outdated || (found?.text !== undefined && covered(found)) ? [] : known,
  );
}

/** Withdraws what differs before its new text is stored, in events that every release can read. */
export const outdateEach = (state: Registered, taken: AnyReading) =>
  toOutdate(state, taken).map((known) => changeTo({ ...known, invalid: OUTDATED }, 'outdated'));

/** Withdraws what differs in one event without names, which always fits one append. */
export function outdateAll(state: Registered, taken: AnyReading): ServerEvent[] {
  const outdated = toOutdate(state, taken);
  const definitions = outdated.map(({ kind, fingerprint }) => ({ kind, fingerprint }));
  return definitions.length > 0 ? [{ type: 'CapabilitiesOutdated', data: { definitions } }] : [];
}

/** A check that did not finish never replaces one that got further, so a stall withdraws nothing. */
const replaces = (verdict: Listed, known: Listed) =>
  known.invalid !== verdict.invalid && (!isProvisional(verdict) || known.invalid === NOT_CHECKED);

/** Records the verdicts of today's rules of validity, where an earlier check gave another. */
export const rejudge = ({ capabilities }: Registered, judged: readonly Listed[]) =>
  judged
    .filter((verdict) => {
      const known = capabilities.get(capabilityKey(verdict));
      if (known?.fingerprint !== verdict.fingerprint || known.outdated) return false;
      return replaces(verdict, known);
    })
    .map((verdict) => changeTo(verdict, 'rejudged'));

const isAsListed = (known: Capability | undefined, other: Listed & { outdated?: true }) =>
  known?.fingerprint === other.fingerprint && known.outdated === other.outdated;

/**
 * Whether `found` is a change. A reading that failed or is unfinished cannot be ordered against
 * this one, so what it withdrew meanwhile is not put back.
 */
function isChange(
  { server, capabilities }: Registered,
  { of }: Attempt,
  found: Listed,
  covered: Coverage,
) {
  const key = capabilityKey(found);
  const known = capabilities.get(key);
  if (known === undefined || isAsListed(known, found)) return false;
  const isApproved =
    [known.approved, known.teamApproved].includes(found.fingerprint) || covered(found);
  if (!isApproved || server.readings > of.server.readings) return true;
  return isAsListed(of.capabilities.get(key), known);
}

/**
 * Records how a reading differs from the last. It approves nothing that a release has not, and each
 * event is true alone, so they may be written in several appends. A release's window opens first,
 * and then come the events that withdraw something approved.
 */
export function recordReading(state: Registered, taken: TakenReading): ServerEvent[] {
  if (obsolete(state.server, taken)) return [];
  const { definitions, skipped: skips, warnings, signs = [] } = taken.reading;
  const keys = new Set(definitions.map(capabilityKey));
  const gone = [...state.capabilities].filter(([key]) => !keys.has(key)).map(([, known]) => known);
  const added = definitions.filter((found) => !state.capabilities.has(capabilityKey(found)));
  const covered = coverageAt(state, timeOf(taken));
  const changed = definitions.filter((found) => isChange(state, taken, found, covered));
  const seen = firstSeen(state, timeOf(taken), [...changed, ...added], definitions);
  const differences = [
    ...changed.map(
      (found) =>
        ({ type: 'CapabilityChanged', data: underRelease(state, found, covered) }) as const,
    ),
    ...gone.map(({ kind, name }) => ({ type: 'CapabilityGone', data: { kind, name } }) as const),
    ...added.map(
      (found) => ({ type: 'CapabilityAdded', data: underRelease(state, found, covered) }) as const,
    ),
  ];
  const departed = new Set(departures(state, taken).map(({ known }) => capabilityKey(known)));
  const rank = ({ data }: { data: CapabilityRef }) => (departed.has(capabilityKey(data)) ? 0 : 1);
  differences.sort((a, b) => rank(a) - rank(b));
  const verdicts = rejudge(state, definitions);
  const quietWatch = isDriftWatch(taken.trigger) && differences.length === 0;
  if (quietWatch && state.server.readAt !== undefined) return [...seen, ...verdicts];
  const readAs = state.server.reader?.person;
  const before = state.server.readAs;
  const readerChanged = readAs !== undefined && before !== undefined && readAs !== before;
  const data = {
    listed: definitions.length,
    added: added.length,
    changed: changed.length,
    gone: gone.length,
    skipped: skips.reduce((sum, { count }) => sum + count, 0),
    skips,
    warnings: readerChanged ? [...warnings, READER_CHANGED] : warnings,
    ...(readAs !== undefined && { readAs }),
    ...(readerChanged && { readerChanged }),
    ...(signs.length > 0 && { signs }),
    trigger: taken.trigger,
    startedAt: taken.startedAt,
  };
  return [...seen, ...differences, { type: 'RefreshCompleted', data }, ...verdicts];
}

/**
 * A failed reading adds nothing and makes nothing gone, but records what it saw of an approved
 * definition that differs. One of drift watch's that saw none is only a failed check.
 */
export function recordFailure(state: Registered, failed: FailedReading): ServerEvent[] {
  const { trigger, failure: error } = failed;
  const changed = departures(state, failed).flatMap(({ found }) =>
    found?.text === undefined ? [] : found,
  );
  if (isDriftWatch(trigger) && changed.length === 0) return [];
  const covered = coverageAt(state, timeOf(failed));
  const changes = changed.map(
    (found) => ({ type: 'CapabilityChanged', data: underRelease(state, found, covered) }) as const,
  );
  return [
    ...firstSeen(state, timeOf(failed), changed),
    ...changes,
    { type: 'RefreshFailed', data: { trigger, error } },
  ];
}
