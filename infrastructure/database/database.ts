import type postgres from 'postgres';
import type { Log } from '../../application/ports/log.js';
import { connectToServer, type SchemasFirst } from './server.js';

export interface Database {
  sql: postgres.Sql;
  /** There is one connection: inside a transaction, a query on the outer `sql` cannot run. */
  embedded: boolean;
  /** Whether the embedded database has only its reserve left. A server's disk cannot be seen. */
  isOnReserve?: () => boolean;
  close(): Promise<void>;
}

/** Resolves once the database has answered a query. */
export async function openDatabase(
  where: { url: string; schemasFirst?: SchemasFirst | undefined } | { dataDir: string },
  log: Log,
): Promise<Database> {
  if ('url' in where)
    return { ...(await connectToServer(where.url, where.schemasFirst)), embedded: false };
  // Loaded on demand, so that only the embedded database needs the native file lock.
  const { openEmbedded } = await import('./embedded.js');
  return { ...(await openEmbedded(where.dataDir, log)), embedded: true };
}
