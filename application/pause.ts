import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for `ms`, or until `signal`. It never rejects. */
export const pause = (ms: number, signal: AbortSignal) =>
  sleep(Math.max(0, ms), undefined, { signal }).catch(() => undefined);
