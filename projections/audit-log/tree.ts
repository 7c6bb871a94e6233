import type { ISql } from 'postgres';
import type { AuditTree } from '../../application/ports/audit.js';
import type { EventStore } from '../../application/ports/event-store.js';
import { needsApproval } from '../../domain/audit/call-seal.js';
import { SEAL_ACTION } from '../../domain/calls/call-record.js';
import { definitionTexts } from '../history/queries.js';
import { CATCH_UP_MS, type Runner } from '../runner/runner.js';
import { extentPast, logNotReady, spanHashes } from './tree-queries.js';

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw logNotReady();
  return value;
}

export const createAuditTree = (
  sql: ISql,
  store: Pick<EventStore, 'head'>,
  runner: Pick<Runner, 'reach'>,
): AuditTree => ({
  async complete() {
    const head = (await store.head()) ?? '';
    const extent = await extentPast(sql, head);
    if (extent) return extent;
    await runner.reach(head, CATCH_UP_MS);
    return present(await extentPast(sql, head));
  },

  hashes: (spans) => spanHashes(sql, spans),

  async leaf(index) {
    const [row] = await sql<{ leaf: string }[]>`
      select leaf from audit_entries where index = ${index}`;
    return present(row).leaf;
  },

  async sealIndex(id) {
    // A literal, so that the plan can use the partial index.
    const [row] = await sql<{ index: number }[]>`
      select index from audit_entries
      where action = ${sql.unsafe(`'${SEAL_ACTION}'`)} and target = ${id}`;
    return row?.index;
  },

  async approvalFor(call, end) {
    const { serverId, fingerprint, kind, at } = call;
    const time = Date.parse(at);
    const approvals = () => sql`
      select index, at from audit_approvals
      where server_id = ${serverId} and fingerprint = ${fingerprint} and kind in ('', ${kind})
        and index < ${end} and not (for_team and ${needsApproval(call)})`;
    const [row] = await sql<{ index: number; at: number }[]>`
      (${approvals()} and at <= ${time} order by at desc, index desc limit 1)
      union all (${approvals()} and at > ${time} order by at, index limit 1)
      order by at limit 1`;
    return row && { index: row.index, at: new Date(row.at).toISOString() };
  },

  definition: async (fingerprint) =>
    present((await definitionTexts(sql, [fingerprint])).get(fingerprint)),
});
