import type { ISql } from 'postgres';

/** The latest rebuild that reached its end, by the name of its read model. */
export async function finishedRebuilds(sql: ISql) {
  const rows = await sql<{ name: string; events: number; requested_at: Date; finished_at: Date }[]>`
    select name, events, requested_at, finished_at from finished_rebuilds`;
  return new Map(
    rows.map(({ name, events, requested_at: requested, finished_at: finished }) => [
      name,
      { events, requestedAt: requested.toISOString(), finishedAt: finished.toISOString() },
    ]),
  );
}
