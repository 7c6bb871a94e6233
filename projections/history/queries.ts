import type { ISql } from 'postgres';
import {
  capabilityKey,
  type CapabilityKind,
  type CapabilityRef,
} from '../../domain/capability/capability.js';
import type { Capability, Meaning } from '../../domain/server/capability-state.js';
import type { ServerEvent } from '../../domain/server/events.js';
import { parseState } from '../rows.js';
import { parseServer, rowKey } from '../server-replay/tables.js';

/** A point in a server's past. */
export type Moment = { readonly revision: number } | { readonly time: string };

/** The revision in force at `moment`, or at present, if the server existed by then. */
export async function revisionAt(sql: ISql, serverId: string, moment?: Moment) {
  const latest =
    moment && 'time' in moment
      ? sql`and at <= ${moment.time}::text::timestamptz order by at desc, revision desc`
      : sql`and revision <= ${moment?.revision ?? Number.MAX_SAFE_INTEGER} order by revision desc`;
  const [row] = await sql<{ revision: number }[]>`
    select revision from history_events where server_id = ${serverId} ${latest} limit 1`;
  return row?.revision;
}

interface CapabilityFilter {
  readonly kind?: CapabilityKind | undefined;
  /** Only those that an event after this revision touched. */
  readonly since?: number | undefined;
  readonly after?: readonly [kind: string, name: string] | undefined;
  readonly limit?: number | undefined;
}

/** Each capability as it stood at `revision`, by kind and name; those gone by then included. */
export async function capabilitiesAt(
  sql: ISql,
  serverId: string,
  revision: number,
  { kind, since = -1, after, limit }: CapabilityFilter = {},
): Promise<Capability[]> {
  const rows = await sql<{ state: string }[]>`
    select past.state from history_capabilities c cross join lateral (
      select state from history_capability_states
      where server_id = c.server_id and key = c.key
        and revision > ${since} and revision <= ${revision}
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

interface EventRow {
  revision: number;
  at: Date;
  actor: string;
  requestId: string;
  type: string;
  data: string;
}

function parseEvent({ at, type, data, ...row }: EventRow) {
  return { ...row, at: at.toISOString(), ...({ type, data: JSON.parse(data) } as ServerEvent) };
}

/** A server's events after revision `after`, oldest first. */
export async function serverHistory(sql: ISql, serverId: string, after: number, limit: number) {
  const rows = await sql<(EventRow & { before: string | null })[]>`
    select revision, at, actor, request_id as "requestId", type, data, before from history_events
    where server_id = ${serverId} and revision > ${after} order by revision limit ${limit}`;
  return rows.map(({ before, ...row }) => ({
    ...parseEvent(row),
    before: before === null ? undefined : (JSON.parse(before) as unknown),
  }));
}

/** The server as it stood at `revision`, if it was registered by then. */
export async function serverAt(sql: ISql, serverId: string, revision: number) {
  const [row] = await sql<{ state: string }[]>`
    select state from history_server_states
    where server_id = ${serverId} and revision <= ${revision} order by revision desc limit 1`;
  return row && parseServer(row);
}

/** The states of one capability before revision `before`, newest first, each with its cause. */
export async function capabilitySteps(
  sql: ISql,
  serverId: string,
  ref: CapabilityRef,
  before: number,
  limit: number,
) {
  const rows = await sql<(Omit<EventRow, 'data'> & { type: Meaning; state: string })[]>`
    select s.state, s.revision, e.* from (
      select state, revision from history_capability_states
      where server_id = ${serverId} and key = ${rowKey(capabilityKey(ref))} and revision < ${before}
      order by revision desc limit ${limit}) s
    cross join lateral (
      select at, actor, request_id as "requestId", meaning as type from history_events
      where server_id = ${serverId} and revision = s.revision limit 1) e
    order by s.revision desc`;
  return rows.map(({ state, at, ...step }) => ({
    ...step,
    at: at.toISOString(),
    capability: parseState<Capability>({ state }),
  }));
}
