import type { ISql } from 'postgres';
import { capabilityKey, type CapabilityRef } from '../../domain/capability/capability.js';
import { meaningOf, type Capability } from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { parseState } from '../rows.js';
import { parseServer, rowKey } from '../server-replay/tables.js';

/** The server as it stood at `revision`. Nothing before its registration. */
export async function serverAt(sql: ISql, serverId: string, revision: number) {
  const [row] = await sql<{ state: string }[]>`
    select state from history_server_states
    where server_id = ${serverId} and revision <= ${revision} order by revision desc limit 1`;
  return row && parseServer(row);
}

interface StepRow {
  state: string;
  revision: number;
  at: Date;
  actor: string;
  request_id: string;
  type: string;
  data: string;
}

/** The states of one capability before revision `before`, newest first, each with its cause. */
export async function capabilitySteps(
  sql: ISql,
  serverId: string,
  ref: CapabilityRef,
  before: number,
  limit: number,
) {
  const rows = await sql<StepRow[]>`
    select s.state, s.revision, e.* from (
      select state, revision from history_capability_states
      where server_id = ${serverId} and key = ${rowKey(capabilityKey(ref))} and revision < ${before}
      order by revision desc limit ${limit}) s
    cross join lateral (
      select at, actor, request_id, type,
        case type when 'CapabilityChanged' then data else '{}' end as data
      from history_events
      where server_id = ${serverId} and revision = s.revision limit 1) e
    order by s.revision desc`;
  return rows.map(({ state, at, request_id, type, data, ...step }) => ({
    ...step,
    type: meaningOf({ type, data: JSON.parse(data) } as ServerEvent),
    at: at.toISOString(),
    requestId: request_id,
    capability: parseState<Capability>({ state }),
  }));
}
