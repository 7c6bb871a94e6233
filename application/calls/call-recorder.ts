import { randomUUID } from 'node:crypto';
import type { CallRecord } from '../../domain/calls/record-schema.js';
import type { CallKey, CallRecords } from '../ports/call-records.js';
import type { Log } from '../ports/log.js';

type CallWriter = Pick<CallRecords, 'insert'>;

const RECORDER_LIMITS = { waiting: 20_000, batch: 1000, delayMs: 80, retryMs: 1000 };

/** A tally stays open this long. With this many open, a new one does not tell capabilities apart. */
const TALLIES = { openMs: 5000, apart: 200 };

const UNNAMED = { serverId: null, server: null, serverTeam: null, capability: null };

const tallyKey = (call: CallRecord) =>
  [
    call.credentialId,
    call.gatewayId,
    call.reason,
    call.kind,
    call.serverId,
    call.capability,
  ].join();

export type CallRecorder = ReturnType<typeof createCallRecorder>;

export function createCallRecorder(writer: CallWriter, log: Log, limits = RECORDER_LIMITS) {
  const waiting: CallRecord[] = [];
  const tallies = new Map<string, CallRecord>();
  let tallyTimer: NodeJS.Timeout | undefined;
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();
  let isFailing = false;
  let isClosed = false;

  function schedule(delayMs: number) {
    if (!isClosed) timer ??= setTimeout(() => void writeInTurn(), delayMs);
  }

  function scheduleTallies() {
    if (!isClosed) tallyTimer ??= setTimeout(() => void flush(), TALLIES.openMs);
  }

  /** While nothing can be written, tallies stay open, and so take no more room. */
  function closeTallies() {
    clearTimeout(tallyTimer);
    tallyTimer = undefined;
    if (isFailing && !isClosed) return scheduleTallies();
    for (const record of tallies.values()) waiting.push(record);
    tallies.clear();
  }

  async function write() {
    clearTimeout(timer);
    timer = undefined;
    try {
      for (let left = waiting.length; left > 0; left -= limits.batch) {
        const batch = waiting.slice(0, limits.batch);
        await writer.insert(batch);
        waiting.splice(0, batch.length);
      }
      isFailing = false;
    } catch (err) {
      if (!isFailing) log.error({ err }, 'Call records cannot be written; they are kept in memory');
      isFailing = true;
      schedule(limits.retryMs);
    }
  }

  const writeInTurn = () => (writing = writing.then(write));

  function flush() {
    closeTallies();
    return writeInTurn();
  }

  return {
    /** False while too many records wait. No call may then begin. */
    hasRoom: () => waiting.length < limits.waiting,
    /** Never refuses: a call that has begun is recorded. */
    add(record: CallRecord) {
      waiting.push(record);
      schedule(limits.delayMs);
    },
    /** Counts a refused call in the record of the first like it. It needs no room. */
    tally(call: CallRecord) {
      const isApart = tallies.size < TALLIES.apart || tallies.has(tallyKey(call));
      const record = isApart ? call : { ...call, ...UNNAMED };
      const key = tallyKey(record);
      const first = tallies.get(key);
      tallies.set(key, first ? { ...first, count: first.count + 1 } : record);
      scheduleTallies();
    },
    waiting: () => waiting.length,
    /** Writes all that waits. What cannot be written stays, and is tried again. */
    flush,
    async close() {
      isClosed = true;
      await flush();
      if (waiting.length > 0) log.error({ lost: waiting.length }, 'Call records were not written');
    },
  };
}

let lastTime = 0;
let prefix = '';
let sequence = 0;

/** A version 7 UUID. Those that this process makes within one millisecond ascend too. */
export function newCallId(time: number): string {
  if (time !== lastTime) {
    const hex = time.toString(16).padStart(12, '0');
    prefix = `${hex.slice(0, 8)}-${hex.slice(8)}-`;
    lastTime = time;
    sequence = 0;
  }
  return prefix + (0x7000 + (sequence++ & 0xfff)).toString(16) + randomUUID().slice(18);
}

/** A batch is small enough that the embedded database's one connection is never held for long. */
const ERASED_AT_ONCE = 5000;

export async function eraseOldCalls(records: CallRecords, before: number, signal: AbortSignal) {
  const time = new Date(before).toISOString();
  let last: CallKey | undefined;
  while (!signal.aborted && (last = await records.eraseOldest(time, ERASED_AT_ONCE, last)));
}
