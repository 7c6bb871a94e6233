import { randomBytes } from 'node:crypto';
import type { ISql } from 'postgres';

export type Row = Readonly<Record<string, string | number | boolean | null>>;

// As with a MIME boundary, nobody can know these, so values need no escaping. As JSON, they would
// cost the database a third more.
const BOUNDARY = `\x1e${randomBytes(9).toString('base64url')}`;
const NULL = `\x1f${randomBytes(9).toString('base64url')}`;

/** The types by table and column. A process knows only one shape of each table. */
const columnTypes = new Map<string, ReadonlyMap<string, string>>();

async function typesOf(tx: ISql, table: string) {
  const known = columnTypes.get(table);
  if (known) return known;
  const rows = await tx<{ name: string; type: string }[]>`
    select attname as name, atttypid::regtype::text as type from pg_attribute
    where attrelid = ${table}::text::regclass and attnum > 0`;
  const types = new Map(rows.map(({ name, type }) => [name, type]));
  columnTypes.set(table, types);
  return types;
}

const names = (columns: readonly string[], prefix = '') =>
  columns.map((column) => `${prefix}"${column}"`).join(', ');

/**
 * Runs what `statement` makes of a query that gives `rows`, which all have the same columns. Each
 * column is one parameter, so that one prepared statement serves every batch.
 */
async function withRows<Result extends object>(
  tx: ISql,
  table: string,
  rows: readonly Row[],
  statement: (given: string, columns: string[]) => string,
): Promise<Result[]> {
  if (rows[0] === undefined) return [];
  const columns = Object.keys(rows[0]);
  const types = await typesOf(tx, table);
  // `string_to_array` makes no value of an empty text, where one empty value is meant. Unnested in
  // a select list, the values go straight on, where in `from` they would be copied to disk first.
  const split = columns.map(
    (column, i) => `unnest(case $${i + 3}::text when '' then array['']
      else string_to_array($${i + 3}, $1::text, $2::text) end)::${types.get(column)} as "${column}"`,
  );
  const given = `select ${split.join(', ')}`;
  const values = columns.map((column) => rows.map((row) => row[column] ?? NULL).join(BOUNDARY));
  const parameters = [BOUNDARY, NULL, ...values];
  return tx.unsafe<Result[]>(statement(given, columns), parameters, { prepare: true });
}

export async function insertRows(tx: ISql, table: string, rows: readonly Row[]) {
  await withRows(tx, table, rows, (given, all) => `insert into ${table} (${names(all)}) ${given}`);
}

/** Of several rows with the same `key`, the last one is kept. */
export async function upsertRows(tx: ISql, table: string, key: string[], rows: readonly Row[]) {
  const latest = new Map(rows.map((row) => [key.map((column) => row[column]).join('\0'), row]));
  await withRows(tx, table, [...latest.values()], (given, columns) => {
    const others = columns.filter((column) => !key.includes(column));
    return `insert into ${table} (${names(columns)}) ${given} on conflict (${names(key)})
      do update set (${names(others)}) = row(${names(others, 'excluded.')})`;
  });
}

/** `output` of the rows that agree with one of `keys`, by look-ups whatever the planner expects. */
export const findRows = <Result extends object>(
  tx: ISql,
  table: string,
  output: string,
  keys: readonly Row[],
) =>
  withRows<Result>(
    tx,
    table,
    keys,
    (given, columns) => `select found.* from (${given}) wanted cross join lateral (
      select ${output} from ${table} where (${names(columns)}) = (${names(columns, 'wanted.')}) offset 0) found`,
  );

export async function deleteRows(tx: ISql, table: string, keys: readonly Row[]) {
  await withRows(
    tx,
    table,
    keys,
    (given, columns) => `delete from ${table} where (${names(columns)}) in (${given})`,
  );
}

/** Reads back state that a projection stored as JSON text. */
export const parseState = <State>(row: { state: string }) => JSON.parse(row.state) as State;

type Steps<Results> = { readonly [Index in keyof Results]: () => Promise<Results[Index]> };

/**
 * Runs steps that do not depend on each other. In a transaction, their queries are then sent without
 * waiting for each answer. The first failure is thrown only when all have ended, so that none is
 * left to send a query after the rollback.
 */
export function together<Results extends unknown[]>(...steps: Steps<Results>) {
  const running = steps.map(async (step) => step());
  return Promise.all(running).finally(() => Promise.allSettled(running)) as Promise<Results>;
}
