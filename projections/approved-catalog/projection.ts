import type { ISql } from 'postgres';
import { streamId, type Position, type Recorded } from '../../domain/events.js';
import { wasEverApproved, type Capability } from '../../domain/server/capability-state.js';
import type { Server } from '../../domain/server/server.js';
import { audienceOf, type OwnServers } from '../../domain/server/serving.js';
import { archivingsIn, DEFINITION_COLUMNS, definitionRows, ownServersIn } from '../batch.js';
import type { Projection } from '../projection.js';
import { deleteRows, insertRows, parseState, together, upsertRows, type Row } from '../rows.js';
import { replayServers } from '../server-replay/replay.js';
import { isQuiet } from '../server-replay/steps.js';
import { parseServer, serverIndexes, serverTables } from '../server-replay/tables.js';
import { searchable } from './queries.js';

/** A server whose entries have to be worked out again. */
interface Affected {
  server: Server;
  deleted: boolean;
  position: Position;
  /** Whether the change bears on all its capabilities, or only on `touched`. */
  whole: boolean;
  /** The capabilities that changed, by the key of their rows. */
  touched: Map<string, Capability>;
}

async function affectedByServerEvents(tx: ISql, events: readonly Recorded[]) {
  const affected = new Map<string, Affected>();
  for (const step of await replayServers(tx, 'catalog', events)) {
    if (isQuiet(step)) continue;
    const { before, server, deleted, event } = step;
    const { whole = false, touched = new Map() } = affected.get(server.id) ?? {};
    for (const { key, after } of step.capabilities) touched.set(key, after);
    // Only `audienceOf` knows what bears on serving, so any change of the server counts.
    const restated = server !== before;
    const { position } = event;
    affected.set(server.id, { server, deleted, position, whole: whole || restated, touched });
  }
  return affected;
}

/** Adds the servers of a team that is archived or restored, and all when `ownServers` is set. */
async function addAffectedByOthers(
  tx: ISql,
  events: readonly Recorded[],
  all: Map<string, Affected>,
) {
  async function add({ position: at }: Recorded, team?: string) {
    const rows = await tx<{ state: string }[]>`
      select state from catalog_servers where not deleted ${team ? tx`and team = ${team}` : tx``}`;
    for (const server of rows.map(parseServer)) {
      const earlier = all.get(server.id)?.position ?? '';
      const position = earlier > at ? earlier : at;
      all.set(server.id, { server, deleted: false, position, whole: true, touched: new Map() });
    }
  }
  for (const { event, archived } of archivingsIn(events)) {
    const team = streamId(event.stream);
    await upsertRows(tx, 'catalog_teams', ['team'], [{ team, archived }]);
    await add(event, team);
  }
  for (const { event, setting } of ownServersIn(events)) {
    await upsertRows(tx, 'catalog_settings', ['name'], [{ name: 'ownServers', setting }]);
    await add(event);
  }
}

async function writeEntries(tx: ISql, affected: Map<string, Affected>) {
  const all = [...affected.values()];
  const whole = all.filter((each) => each.whole && !each.deleted).map(({ server }) => server.id);
  const [rows, archived, [own]] = await together(
    () => tx<{ server_id: string; key: string; state: string }[]>`
      select server_id, key, state from catalog_capabilities where server_id = any(${whole}::text[])`,
    () => tx<{ team: string }[]>`select team from catalog_teams where archived`,
    () =>
      tx<{ setting: OwnServers }[]>`select setting from catalog_settings where name = 'ownServers'`,
  );
  for (const row of rows) {
    affected.get(row.server_id)?.touched.set(row.key, parseState<Capability>(row));
  }
  const served: Row[] = [];
  const withheld: Row[] = [];
  const former: Row[] = [];
  const outdated: Row[] = [];
  for (const { server, touched } of all.filter(({ deleted }) => !deleted)) {
    const { id: server_id, slug } = server;
    const teamArchived = archived.some(({ team }) => team === server.team);
    const serviceState = { ...server, teamArchived, ownServers: own?.setting };
    for (const [key, capability] of touched) {
      const audience = audienceOf(serviceState, capability);
      const { kind, name, fingerprint } = capability;
      outdated.push({ server_id, key });
      if (audience)
        served.push({ server_id, key, kind, name, server: slug, fingerprint, audience });
      else if (!capability.gone || capability.wasApproved)
        withheld.push({ server_id, key, kind, name });
      const was_approved = wasEverApproved(capability);
      if (audience !== 'everyone' && (was_approved || capability.gone))
        former.push({ server_id, key, kind, name, was_approved });
    }
  }
  const gone = all.filter(({ deleted }) => deleted).map(({ server }) => ({ server_id: server.id }));
  async function replace(table: string, rows: Row[]) {
    await deleteRows(tx, table, gone);
    await deleteRows(tx, table, outdated);
    await insertRows(tx, table, rows);
  }
  await together(
    () => replace('catalog_entries', served),
    () => replace('catalog_withheld', withheld),
    () => replace('catalog_former', former),
  );
}

/** What may be served, and to whom. Only `catalog_entries` makes a definition reachable. */
export const approvedCatalog: Projection = {
  name: 'approved-catalog',
  version: 6,
  tables: {
    ...serverTables('catalog'),
    catalog_teams: 'team text primary key, archived boolean not null',
    catalog_settings: 'name text primary key, setting text not null',
    catalog_definitions: `${DEFINITION_COLUMNS}, search text not null`,
    catalog_entries: `
      server_id text collate "C", key text collate "C", server text collate "C" not null,
      kind text collate "C" not null, name text collate "C" not null, fingerprint text not null,
      audience text not null, primary key (server_id, key)`,
    catalog_withheld: `
      server_id text collate "C", key text collate "C", kind text collate "C" not null,
      name text collate "C" not null, primary key (server_id, key)`,
    catalog_former: `
      server_id text collate "C", key text collate "C", kind text not null, name text not null,
      was_approved boolean not null, primary key (server_id, key)`,
    // Tells snapshots which servers to load again.
    catalog_changes: 'server_id text collate "C" primary key, position text collate "C" not null',
  },
  indexes: [...serverIndexes('catalog'), 'catalog_entries (server)', 'catalog_changes (position)'],

  async apply(tx, events) {
    const stored = definitionRows(events).map(({ fingerprint, text }) => ({
      fingerprint,
      text,
      search: searchable(text),
    }));
    const [affected] = await together(
      () => affectedByServerEvents(tx, events),
      () => insertRows(tx, 'catalog_definitions', stored),
    );
    await addAffectedByOthers(tx, events, affected);
    if (affected.size === 0) return;
    const changes = Array.from(affected, ([id, { position }]) => ({ server_id: id, position }));
    await together(
      () => writeEntries(tx, affected),
      () => upsertRows(tx, 'catalog_changes', ['server_id'], changes),
    );
  },
};
