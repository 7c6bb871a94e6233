import { randomBytes } from 'node:crypto';
import { rmSync, statfsSync, statSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Log } from '../../application/ports/log.js';

const MIB = 1024 * 1024;
/** PostgreSQL stops if it cannot make the next file of its write-ahead log, which is this large. */
const LEAST_ROOM = 16 * MIB;
const MOST_RESERVED_MIB = 32;
const LOOK_EVERY_MS = 250;

/**
 * Holds some of the disk back in a file, and gives that up when the disk fills. The database can
 * then still record withdrawals and calls, and keep gateways serving, while someone makes room.
 */
export function keepReserve(dataDir: string, log: Log) {
  const file = join(dataDir, 'reserve');
  const reserved = () => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  function spareMib() {
    const { bavail, bsize } = statfsSync(dataDir);
    return (bavail * bsize + reserved() - LEAST_ROOM) / MIB;
  }
  const sizeMib = Math.max(0, Math.min(MOST_RESERVED_MIB, Math.floor(spareMib() / 2)));
  let wasFull = false;
  let writing: Promise<unknown> | undefined;

  /** The bytes are random, since a file system that compresses would keep no room for zeros. */
  const write = () =>
    writeFile(file, Array<Buffer>(sizeMib).fill(randomBytes(MIB)))
      .catch((err: unknown) => log.warn({ err }, 'No room can be reserved on the disk'))
      .finally(() => (writing = undefined));

  function isOnReserve() {
    const isFull = spareMib() <= sizeMib;
    if (isFull) rmSync(file, { force: true });
    else if (reserved() !== sizeMib * MIB) writing ??= write();
    if (isFull && !wasFull) log.error({ dataDir }, 'The disk is full');
    if (wasFull && !isFull) log.info({ dataDir }, 'The disk has room again');
    return (wasFull = isFull);
  }

  isOnReserve();
  const timer = setInterval(() => {
    try {
      isOnReserve();
    } catch (err) {
      log.warn({ err }, 'The room on the disk cannot be measured');
    }
  }, LOOK_EVERY_MS).unref();
  return {
    isOnReserve,
    stop: async () => {
      clearInterval(timer);
      await writing;
    },
  };
}
