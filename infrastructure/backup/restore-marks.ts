// A restore marks its target before it writes anything, and takes the marks away last. The
// database and EventStoreDB each get one, since either can be put beside a new other.
import { randomUUID } from 'node:crypto';
import type { ISql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { SYSTEM_ACTOR } from '../../domain/events.js';
import { RESTORE_STREAM } from '../../domain/streams.js';
import { StartupError } from '../startup-error.js';

const STEPS = ['RestoreBegan', 'RestoreFinished'] as const;

interface Mark {
  /** The checksum of the backup. */
  readonly backup: string;
  /** Whether all of its rows and events are there. */
  readonly loaded: boolean;
}

export async function databaseMark(sql: ISql): Promise<Mark | undefined> {
  const marked = await sql`select where to_regclass('unfinished_restore') is not null`;
  return marked.length > 0 ? (await sql<Mark[]>`select * from unfinished_restore`)[0] : undefined;
}

export async function markDatabase(tx: ISql, { backup, loaded }: Mark) {
  await tx`create table if not exists unfinished_restore (backup text, loaded boolean)`;
  await tx`delete from unfinished_restore`;
  await tx`insert into unfinished_restore values (${backup}, ${loaded})`;
}

export const unmarkDatabase = (sql: ISql) => sql`drop table if exists unfinished_restore`;

export async function logMark(store: EventStore): Promise<Mark | undefined> {
  const last = store.kind === 'eventstoredb' ? await store.readLast(RESTORE_STREAM) : undefined;
  return last && { ...(last.data as Pick<Mark, 'backup'>), loaded: last.type === STEPS[1] };
}

export async function markLog(store: EventStore, { backup, loaded }: Mark) {
  const revision = Number(loaded);
  const [id, at] = [randomUUID(), new Date().toISOString()];
  const metadata = { version: 1, actor: SYSTEM_ACTOR, at, requestId: id };
  const type = STEPS[loaded ? 1 : 0];
  await store.append(RESTORE_STREAM, revision - 1, [{ id, type, data: { backup }, metadata }]);
}

/** Part of a log would serve again what the rest of it withdraws. */
export async function requireNoUnfinishedRestore(sql: ISql, store: EventStore) {
  if ((await databaseMark(sql)) === undefined && (await logMark(store))?.loaded !== false) return;
  throw new StartupError(
    'A restore into this storage has not finished. Unless it is still running, ' +
      'run "mcp-ledger restore" again with the same file.',
  );
}
