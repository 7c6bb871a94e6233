import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { StartupError } from '../startup-error.js';

/**
 * Ties the database to the log's first event, and refuses any other log: its checkpoints would
 * point into the wrong history. While the log is empty there is nothing to tie it to.
 */
export async function bindToLog(sql: Sql, store: EventStore): Promise<void> {
  const bound = async () => (await sql<{ identity: string }[]>`select * from log_identity`)[0];
  // Read before the log, so that another replica's first start is not mistaken for a lost log.
  const earlier = await bound();
  const [first] = await store.readAll(undefined, 1);
  const identity = first && `${store.kind} ${first.position} ${first.id}`;
  if (earlier === undefined) {
    if (identity === undefined) return;
    await sql`insert into log_identity (identity) values (${identity}) on conflict do nothing`;
  }
  if ((await bound())?.identity === identity) return;
  throw new StartupError(
    'This database was built from another event log. Put EVENTSTORE_URL back as it was, or ' +
      'point DATABASE_URL at the database that belongs to this log.',
  );
}
