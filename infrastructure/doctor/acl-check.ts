import { AccessDeniedError, BACKWARDS, END } from '@eventstore/db-client';
import { z } from 'zod';
import { outcomesOf } from '../../application/ports/findings.js';
import { firstOf } from '../event-store/eventstoredb-calls.js';
import { createClient } from '../event-store/eventstoredb-client.js';

const { ok, warning } = outcomesOf('acls');
const REMEDY = 'Use TLS, and set the ACLs that docs/storage.md gives.';

const roles = z.union([z.string(), z.array(z.string())]);
/** The rights to write, to delete and to truncate. One that is left out is everyone's. */
const settingsSchema = z.object({ $userStreamAcl: z.object({ $w: roles, $d: roles, $mw: roles }) });

/** Who may change our streams, by EventStoreDB's default ACL. */
export async function checkAcls(url: string) {
  const connection = createClient(url);
  const { client, call, isSecure } = connection;
  const open = (who: string) => [warning(`${who} can change the log in EventStoreDB.`, REMEDY)];
  try {
    if (!isSecure) return open('Without TLS nobody signs in, so anyone');
    const latest = { ...call, direction: BACKWARDS, fromRevision: END, maxCount: 1 } as const;
    const settings = await firstOf(() => client.readStream('$settings', latest), connection);
    const acl = settingsSchema.safeParse(settings?.data).data?.$userStreamAcl;
    const writers = new Set(acl ? Object.values(acl).flat() : ['$all']);
    if (writers.has('$all')) return open('Any user');
    return [ok(`Only ${[...writers.add('$admins')].join(', ')} can change the log.`)];
  } catch (error) {
    if (!(error instanceof Error && error.cause instanceof AccessDeniedError)) throw error;
    return open('This user may not read the ACLs in $settings. By default any user');
  } finally {
    connection.close();
  }
}
