import { DAY_MS, HOUR_MS } from '../time.js';

const KEY_LIFETIME_MS = 30 * DAY_MS;

/** Keys overlap by a day, plus an hour for every replica to hear of the change. */
const KEY_OVERLAP_MS = DAY_MS + HOUR_MS;

/** A key signs from `signsFrom` until the next one does. Lists of keys are in that order. */
export interface Scheduled {
  readonly signsFrom: number;
}

/** The keys that sign now, are about to, or did within the last day. */
export const publishedKeys = <Key extends Scheduled>(keys: readonly Key[], now: number) =>
  keys.filter((_, index) => now < (keys[index + 1]?.signsFrom ?? Infinity) + KEY_OVERLAP_MS);

/** When a key that is made now should begin to sign, or nothing if none is due. */
export function nextKeyStart(keys: readonly Scheduled[], now: number): number | undefined {
  const latest = keys.at(-1);
  if (latest === undefined) return now;
  const isDue = now >= latest.signsFrom + KEY_LIFETIME_MS - KEY_OVERLAP_MS;
  return isDue ? now + KEY_OVERLAP_MS : undefined;
}
