import type { CallRecords } from '../ports/call-records.js';

/** A batch is small enough that the embedded database's one connection is never held for long. */
const BATCH = 5000;

export async function eraseOldCalls(records: CallRecords, before: number, signal: AbortSignal) {
  const time = new Date(before).toISOString();
  while (!signal.aborted && (await records.eraseBefore(time, BATCH)) === BATCH);
}
