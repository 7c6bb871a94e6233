import type { Broadcast } from '../../application/ports/broadcast.js';
import type { Log } from '../../application/ports/log.js';
import type { Database } from './database.js';

/** Broadcasts by NOTIFY, which needs no privilege. An embedded database has no other replica. */
export function createBroadcast(database: Database, channel: string, log: Log): Broadcast {
  // The log listens through the same pool, and so on the same connection.
  const { essential: sql, embedded } = database;
  if (embedded) return { send() {}, listen() {} };
  const warn = (err: unknown) => log.warn({ err, channel }, 'Cannot reach the other replicas');
  return {
    send: (message) => void sql.notify(channel, message).catch(warn),
    listen: (hear) => void sql.listen(channel, hear).catch(warn),
  };
}
