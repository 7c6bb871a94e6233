import type { ISql, Sql } from 'postgres';
import { READ_MODELS_LOCK } from '../../application/ports/read-models.js';
import { StartupError } from '../startup-error.js';

type Privilege = 'select' | 'insert' | 'update' | 'delete';
export type Grants = Readonly<Record<string, readonly Privilege[]>>;

/** Gives `role` these privileges. */
export async function grantTo(sql: Sql, role: string, grants: Grants) {
  await sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext(${READ_MODELS_LOCK}))`;
    const [found] = await tx<{ schema: string }[]>`
      select relnamespace::regnamespace::text as schema from pg_roles, pg_class c
      where rolname = ${role} and c.oid = 'schema_migrations'::regclass`;
    if (found === undefined) {
      throw new StartupError(
        'GATEWAY_DATABASE_ROLE names no role of the database. Create it first.',
      );
    }
    await tx`grant usage on schema ${tx.unsafe(found.schema)} to ${tx(role)}`;
    for (const [table, privileges] of Object.entries(grants)) {
      await tx`grant ${tx.unsafe(privileges.join(', '))} on ${tx(table)} to ${tx(role)}`;
    }
  });
}

/** Those of `grants` that the connected user has and lacks, each as "privilege on table". */
async function held(sql: ISql, grants: Grants) {
  const wanted = Object.entries(grants).flatMap(([table, privileges]) =>
    privileges.map((privilege) => ({ table, privilege })),
  );
  return sql<{ what: string; has: boolean }[]>`
    select privilege || ' on ' || name as what,
      coalesce(has_table_privilege(to_regclass(name), privilege), false) as has
    from unnest(${wanted.map(({ table }) => table)}::text[],
      ${wanted.map(({ privilege }) => privilege)}::text[]) wanted (name, privilege)`;
}

export async function requireGrants(sql: ISql, grants: Grants) {
  const lacking = (await held(sql, grants)).find(({ has }) => !has);
  if (lacking === undefined) return;
  throw new StartupError(
    `The user in DATABASE_URL lacks ${lacking.what}. Start a full replica of this release first, ` +
      "with GATEWAY_DATABASE_ROLE set to that user's name.",
  );
}

export async function mayChange(sql: ISql, tables: readonly string[]) {
  const changes = tables.map((table) => [table, ['insert', 'update', 'delete']] as const);
  return (await held(sql, Object.fromEntries(changes))).some(({ has }) => has);
}
