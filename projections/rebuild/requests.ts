import type { Sql } from 'postgres';
import type { AskedRebuild, Rebuilds } from '../../application/ports/rebuilds.js';
import type { Projection } from '../projection.js';
import { requestRebuild } from './rebuild.js';

export const createRebuilds = (sql: Sql, projections: readonly Projection[]): Rebuilds => ({
  names: projections.map(({ name }) => name).sort(),
  request: ({ id, actor, requestId, names, requestedAt }) =>
    sql.begin(async (tx) => {
      await requestRebuild(tx, names);
      await tx`
        insert into unrecorded_rebuilds
        values (${id}, ${actor}, ${requestId}, ${names}::text[], ${requestedAt})`;
    }),
  unrecorded: () => sql<AskedRebuild[]>`
    select id, actor, request_id as "requestId", names, requested_at as "requestedAt"
    from unrecorded_rebuilds order by requested_at`,
  async markRecorded(id) {
    await sql`delete from unrecorded_rebuilds where id = ${id}`;
  },
});
