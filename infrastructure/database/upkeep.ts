import type postgres from 'postgres';

const MIN_CHANGED_ROWS = 500;
const CHANGED_SHARE = 0.2;

/**
 * Does the work of PostgreSQL's background processes, which PGlite lacks. Without it the
 * write-ahead log, dead rows and the time to recover from a crash would all grow without limit.
 */
export async function upkeep(sql: postgres.Sql): Promise<void> {
  await sql`select pg_stat_force_next_flush()`;
  const tables = await sql<{ name: string }[]>`
    select relid::regclass::text as name
    from pg_stat_user_tables join pg_class on oid = relid
    where greatest(n_dead_tup, n_mod_since_analyze)
      > ${MIN_CHANGED_ROWS}::float8 + ${CHANGED_SHARE}::float8 * reltuples`;
  for (const { name } of tables) await sql.unsafe(`vacuum (analyze) ${name}`);
  await sql`checkpoint`;
}
