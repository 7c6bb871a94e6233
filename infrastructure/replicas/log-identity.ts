import type { Sql } from 'postgres';
import type { EventStore } from '../../application/ports/event-store.js';
import { StartupError } from '../startup-error.js';

async function identityOf(store: EventStore) {
  const [first] = await store.readAll(undefined, 1);
  return first && `${store.kind} ${first.position} ${first.id}`;
}

/** Whether the database is tied to a log yet. It refuses any other log than that one. */
export async function isBound(sql: Sql, store: EventStore): Promise<boolean> {
  // Read before the log, so that another replica's first start is not mistaken for a lost log.
  const [bound] = await sql<{ identity: string }[]>`select * from log_identity`;
  if (bound === undefined) return false;
  const [kind, position = '', id] = bound.identity.split(' ');
  if (kind === store.kind && id === (await store.idAt(position))) return true;
  throw new StartupError(
    'This database was built from another event log. Put EVENTSTORE_URL back as it was, or ' +
      'point DATABASE_URL at the database that belongs to this log.',
  );
}

/**
 * Ties the database to the log's first event, and refuses any other log: its checkpoints would
 * point into the wrong history. While the log is empty there is nothing to tie it to.
 */
export async function bindToLog(sql: Sql, store: EventStore): Promise<void> {
  while (!(await isBound(sql, store))) {
    const identity = await identityOf(store);
    if (identity === undefined) return;
    await sql`insert into log_identity (identity) values (${identity}) on conflict do nothing`;
  }
}
