import { capabilityKey, type Listed, type Reading } from '../capability/capability.js';
import { same } from '../changes.js';
import type { CheckTrigger } from '../health/check.js';
import type { Failure } from '../health/failure.js';
import type { ServerEvent } from './events.js';
import type { Registered, Server } from './server.js';

const READER_CHANGED =
  'The server was read as another person than last time. What is added, changed or gone may only reflect what each of them is allowed to see.';

/** A reading, with the circumstances in which it was taken. */
export interface TakenReading {
  readonly reading: Reading;
  /** The server as it stood when the reading began. */
  readonly of: Server;
  readonly startedAt: string;
  readonly trigger: CheckTrigger;
}

/** Why a reading no longer says anything about the server, if so. */
export function obsolete(
  server: Server,
  { of, startedAt }: TakenReading,
): 'settings_changed' | 'superseded' | undefined {
  if (server.endpoint !== of.endpoint || !same(server.auth, of.auth)) return 'settings_changed';
  if (server.reader?.person !== of.reader?.person) return 'settings_changed';
  // Clocks only order readings that overlapped, so a replica whose clock is ahead cannot make
  // the others discard what they read afterwards.
  const overlapped = server.readings > of.readings;
  return overlapped && (server.readAt ?? '') > startedAt ? 'superseded' : undefined;
}

const listed = ({ kind, name, fingerprint, invalid }: Listed): Listed =>
  invalid === undefined ? { kind, name, fingerprint } : { kind, name, fingerprint, invalid };

/**
 * Records how a reading differs from the last. It approves nothing, and each event is true alone,
 * so they may be written in several appends. Those that withdraw something come first.
 */
export function recordReading(state: Registered, taken: TakenReading): ServerEvent[] {
  if (obsolete(state.server, taken)) return [];
  const { definitions, skipped: skips, warnings } = taken.reading;
  const keys = new Set(definitions.map(capabilityKey));
  const gone = [...state.capabilities].filter(([key]) => !keys.has(key)).map(([, known]) => known);
  const added = definitions.filter((found) => !state.capabilities.has(capabilityKey(found)));
  const changed = definitions.filter((found) => {
    const known = state.capabilities.get(capabilityKey(found));
    return known !== undefined && known.fingerprint !== found.fingerprint;
  });
  const differences: ServerEvent[] = [
    ...changed.map((found) => ({ type: 'CapabilityChanged', data: listed(found) }) as const),
    ...gone.map(({ kind, name }) => ({ type: 'CapabilityGone', data: { kind, name } }) as const),
    ...added.map((found) => ({ type: 'CapabilityAdded', data: listed(found) }) as const),
  ];
  const quietWatch = taken.trigger === 'scheduled' && differences.length === 0;
  if (quietWatch && state.server.readAt !== undefined) return [];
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
    trigger: taken.trigger,
    startedAt: taken.startedAt,
  };
  return [...differences, { type: 'RefreshCompleted', data }];
}

/** A failed scheduled reading is only a failed check: the server's own stream stays quiet. */
export const recordFailure = (trigger: CheckTrigger, error: Failure): ServerEvent[] =>
  trigger === 'scheduled' ? [] : [{ type: 'RefreshFailed', data: { trigger, error } }];
