import type { Sql } from 'postgres';
import { StartupError } from '../startup-error.js';
import { createCipher, sealedPrefix } from './cipher.js';
import type { EncryptionKeys } from './keys.js';

const ROWS_AT_ONCE = 500;

/** A table with the columns `sealed` and `owner`, and the primary key `key`. */
interface SealedTable {
  readonly table: string;
  readonly key: string;
}

export interface Resealed {
  readonly table: string;
  resealed: number;
  /** Sealed with the current key already. */
  current: number;
  /** Replaced by a replica meanwhile, with a value that has not been looked at. */
  skipped: number;
  /** Neither key opens these. They are left as they are. */
  readonly unreadable: { id: string; owner: string }[];
}

/** Refuses a table that seems to hold sealed values in another form: those would be lost. */
export async function sealedTables(sql: Sql): Promise<SealedTable[]> {
  const found = await sql<{ table: string; column: string; key: string | null; owned: boolean }[]>`
    select c.relname::text as table, a.attname::text as column,
      (select k.attname::text from pg_index i
        join pg_attribute k on k.attrelid = c.oid and k.attnum = i.indkey[0]
        where i.indrelid = c.oid and i.indisprimary and i.indnkeyatts = 1) as key,
      exists (select from pg_attribute where attrelid = c.oid and attname = 'owner') as owned
    from pg_class c join pg_attribute a on a.attrelid = c.oid
    where c.relkind = 'r'
      and c.relnamespace = (select relnamespace from pg_class where oid = to_regclass('secrets'))
      and a.attname like 'sealed%' and a.atttypid in ('text'::regtype, 'bytea'::regtype)
    order by c.relname`;
  return found.map(({ table, column, key, owned }) => {
    if (column === 'sealed' && owned && key !== null) return { table, key };
    throw new StartupError(`Can't re-seal ${table}.${column}, so nothing was changed.`);
  });
}

interface SealedRow {
  id: string | number;
  owner: string;
  sealed: string;
}

export async function* sealedRows(sql: Sql, { table, key }: SealedTable) {
  let last: SealedRow | undefined;
  do {
    const rows = await sql<SealedRow[]>`
      select ${sql(key)} as id, owner, sealed from ${sql(table)}
      where sealed is not null ${last ? sql`and ${sql(key)} > ${last.id}` : sql``}
      order by ${sql(key)} limit ${ROWS_AT_ONCE}`;
    yield* rows;
    last = rows.at(ROWS_AT_ONCE - 1);
  } while (last);
}

/**
 * Each row is replaced by one statement, and only if it is still as it was read. So this holds no
 * lock, never undoes a replica's write, and can be cut short anywhere.
 */
export async function reseal(sql: Sql, where: SealedTable, keys: EncryptionKeys) {
  const { table, key } = where;
  const cipher = createCipher(keys.current, keys.previous);
  const prefix = sealedPrefix(keys.current);
  const result: Resealed = { table, resealed: 0, current: 0, skipped: 0, unreadable: [] };
  for await (const { id, owner, sealed } of sealedRows(sql, where)) {
    const value = cipher.open(owner, sealed);
    if (value === undefined) result.unreadable.push({ id: String(id), owner });
    else if (sealed.startsWith(prefix)) result.current++;
    else {
      const { count } = await sql`
        update ${sql(table)} set sealed = ${cipher.seal(owner, value)}
        where ${sql(key)} = ${id} and sealed = ${sealed}`;
      result[count === 1 ? 'resealed' : 'skipped']++;
    }
  }
  return result;
}
