import type { ISql } from 'postgres';

export type Row = Readonly<Record<string, string | number | boolean | null>>;

/** Any number of rows as one parameter, so that one prepared statement serves every batch. */
const asTable = (tx: ISql, table: string, rows: readonly Row[]) =>
  tx`json_populate_recordset(null::${tx(table)}, ${JSON.stringify(rows)}::text::json)`;

const names = (tx: ISql, columns: readonly string[], prefix = '') =>
  tx.unsafe(columns.map((column) => `${prefix}"${column}"`).join(', '));

export async function insertRows(tx: ISql, table: string, rows: readonly Row[]) {
  if (rows.length === 0) return;
  await tx`insert into ${tx(table)} select * from ${asTable(tx, table, rows)}`;
}

/** Rows must have every column. Of several with the same `key`, the last one stands. */
export async function upsertRows(tx: ISql, table: string, key: string[], rows: readonly Row[]) {
  const latest = new Map(rows.map((row) => [key.map((column) => row[column]).join('\0'), row]));
  if (rows[0] === undefined) return;
  const others = Object.keys(rows[0]).filter((column) => !key.includes(column));
  await tx`
    insert into ${tx(table)} select * from ${asTable(tx, table, [...latest.values()])}
    on conflict (${names(tx, key)})
    do update set (${names(tx, others)}) = row(${names(tx, others, 'excluded.')})`;
}

/** A condition that holds for the rows of `table` that agree with any of `keys`. */
export function matching(tx: ISql, table: string, keys: readonly Row[]) {
  const columns = Object.keys(keys[0] ?? {});
  return columns.length === 0
    ? tx`false`
    : tx`(${names(tx, columns)}) in (select ${names(tx, columns)} from ${asTable(tx, table, keys)})`;
}

export async function deleteRows(tx: ISql, table: string, keys: readonly Row[]) {
  if (keys.length > 0) await tx`delete from ${tx(table)} where ${matching(tx, table, keys)}`;
}

/** Reads back state that a projection stored as JSON text. */
export const parseState = <State>(row: { state: string }) => JSON.parse(row.state) as State;
