import type { ISql } from 'postgres';
import { approvedBy, isForTeam, type AuditEntry } from '../../domain/audit/leaf.js';
import { canonical } from '../../domain/canonical.js';
import { streamId, type Recorded } from '../../domain/events.js';
import { gateways, type Gateway } from '../../domain/gateway/gateway.js';
import { archivingsIn, eventsIn, ownServersIn } from '../batch.js';
import { insertRows, parseState, type Row } from '../rows.js';

/** What it takes, beside the servers' history, to say what a gateway could serve at any time. */
export const SERVING_TABLES = {
  audit_approvals: `
    server_id text collate "C", fingerprint text collate "C", revision bigint, kind text collate "C",
    index bigint not null, at bigint not null, actor text not null, for_team boolean not null,
    primary key (server_id, fingerprint, revision, kind)`,
  audit_gateway_states: `
    slug text collate "C", revision bigint, at bigint not null, state text,
    primary key (slug, revision)`,
  audit_team_states: `
    slug text collate "C", at bigint, revision bigint, archived boolean not null,
    primary key (slug, at, revision)`,
  audit_own_servers: 'revision bigint primary key, at bigint not null, setting text not null',
};

export const SERVING_INDEXES = [
  'audit_approvals (server_id, fingerprint, at, index)',
  'audit_gateway_states (slug, at, revision)',
];

/** The kind is empty where a whole server was approved. */
function approvalRows(entry: AuditEntry): Row[] {
  const { target, index, event, at, actor } = entry;
  const [{ revision }, time] = [event, Date.parse(at)];
  const rows = approvedBy(entry).map(({ fingerprint, kind = '' }): [string, Row] => [
    kind + fingerprint,
    {
      server_id: target.id,
      index,
      revision,
      at: time,
      actor,
      fingerprint,
      kind,
      for_team: isForTeam(entry),
    },
  ]);
  return [...new Map(rows).values()];
}

const placeOf = ({ stream, revision, metadata }: Recorded) => ({
  slug: streamId(stream),
  revision,
  at: Date.parse(metadata.at),
});

async function gatewayRows(tx: ISql, batch: readonly Recorded[]): Promise<Row[]> {
  const events = eventsIn(gateways, batch);
  if (events.length === 0) return [];
  const slugs = [...new Set(events.map(({ stream }) => streamId(stream)))];
  const known = await tx<{ state: string }[]>`
    select latest.state from unnest(${slugs}::text[]) touched (slug) cross join lateral (
      select state from audit_gateway_states where slug = touched.slug
      order by revision desc limit 1) latest
    where latest.state is not null`;
  const states = new Map<string, Gateway | undefined>(
    known.map(parseState<Gateway>).map((gateway) => [gateway.slug, gateway]),
  );
  return events.map((event) => {
    const place = placeOf(event);
    const gateway = gateways.fold(states.get(place.slug), [event]);
    states.set(place.slug, gateway);
    return { ...place, state: gateway ? canonical(gateway) : null };
  });
}

const teamRows = (batch: readonly Recorded[]): Row[] =>
  archivingsIn(batch).map(({ event, archived }) => ({ ...placeOf(event), archived }));

export async function recordServing(
  tx: ISql,
  events: readonly Recorded[],
  entries: readonly AuditEntry[],
) {
  await insertRows(tx, 'audit_approvals', entries.flatMap(approvalRows));
  await insertRows(tx, 'audit_gateway_states', await gatewayRows(tx, events));
  await insertRows(tx, 'audit_team_states', teamRows(events));
  const settings = ownServersIn(events).map(({ event: { revision, metadata }, setting }) => ({
    revision,
    at: Date.parse(metadata.at),
    setting,
  }));
  await insertRows(tx, 'audit_own_servers', settings);
}
