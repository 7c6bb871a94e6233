import type { ISql } from 'postgres';
import type { Credential, CredentialKind } from '../../domain/access/credential.js';
import { parseState } from '../rows.js';

/** A holder's credentials, ended ones included, in the order of `createdAt + id`. */
export async function credentialsEverHeld(
  sql: ISql,
  holder: string,
  kind: CredentialKind,
  { after = '', limit }: { after: string | undefined; limit: number },
) {
  // PostgreSQL refuses a NUL. No key has one, so what follows it makes no difference to the order.
  const [lowest = ''] = after.split('\0');
  const rows = await sql<{ state: string }[]>`
    select state from access_credentials
    where holder = ${holder} and kind = ${kind} and listed_at > ${lowest}
    order by listed_at limit ${limit}`;
  return rows.map(parseState<Credential>);
}

/** The credential with that digest, even if it has ended. */
export async function credentialWithDigest(sql: ISql, digest: string) {
  const [row] = await sql<{ state: string }[]>`
    select state from access_credentials where digest = ${digest}`;
  return row && parseState<Credential>(row);
}
