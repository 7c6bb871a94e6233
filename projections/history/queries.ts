import type { ISql } from 'postgres';
import type { CapabilityKind } from '../../domain/capability/capability.js';
import type { Capability } from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { parseState } from '../rows.js';

/** A point in a server's past. */
export type Moment = { readonly revision: number } | { readonly time: string };

/** The revision in force at `moment`, or at present. Nothing if the server did not exist yet. */
export async function revisionAt(sql: ISql, serverId: string, moment?: Moment) {
  const latest =
    moment && 'time' in moment
      ? sql`and at <= ${moment.time}::text::timestamptz order by at desc, revision desc`
      : sql`and revision <= ${moment?.revision ?? Number.MAX_SAFE_INTEGER} order by revision desc`;
  const [row] = await sql<{ revision: number }[]>`
    select revision from history_events where server_id = ${serverId} ${latest} limit 1`;
  return row?.revision;
}

export interface CapabilityFilter {
  readonly kind?: CapabilityKind | undefined;
  readonly after?: readonly [kind: string, name: string] | undefined;
  readonly limit?: number | undefined;
}

/** Each capability as it stood at `revision`, by kind and name; those gone by then included. */
export async function capabilitiesAt(
  sql: ISql,
  serverId: string,
  revision: number,
  { kind, after, limit }: CapabilityFilter = {},
): Promise<Capability[]> {
  const rows = await sql<{ state: string }[]>`
    select past.state from history_capabilities c cross join lateral (
      select state from history_capability_states
      where server_id = c.server_id and key = c.key and revision <= ${revision}
      order by revision desc limit 1) past
    where c.server_id = ${serverId}
      ${kind ? sql`and c.kind = ${kind}` : sql``}
      ${after ? sql`and (c.kind, c.name) > (${after[0]}, ${after[1]})` : sql``}
    order by c.kind, c.name limit ${limit ?? null}`;
  return rows.map(parseState<Capability>);
}

/** Canonical texts by fingerprint. */
export async function definitionTexts(sql: ISql, fingerprints: readonly string[]) {
  const rows = await sql<{ fingerprint: string; text: string }[]>`
    select fingerprint, text from history_definitions
    where fingerprint = any(${fingerprints}::text[])`;
  return new Map(rows.map(({ fingerprint, text }) => [fingerprint, text]));
}

export type HistoryEntry = ServerEvent & {
  readonly revision: number;
  readonly at: string;
  readonly actor: string;
  readonly requestId: string;
  readonly before?: unknown;
};

interface EventRow {
  revision: number;
  at: Date;
  actor: string;
  request_id: string;
  type: string;
  data: string;
  before: string | null;
}

const entry = ({ at, request_id, data, before, ...row }: EventRow) =>
  ({
    ...row,
    at: at.toISOString(),
    requestId: request_id,
    data: JSON.parse(data),
    before: before === null ? undefined : JSON.parse(before),
  }) as HistoryEntry;

/** A server's events after revision `after`, oldest first. */
export async function serverHistory(sql: ISql, serverId: string, after: number, limit: number) {
  const rows = await sql<EventRow[]>`
    select revision, at, actor, request_id, type, data, before from history_events
    where server_id = ${serverId} and revision > ${after} order by revision limit ${limit}`;
  return rows.map(entry);
}
