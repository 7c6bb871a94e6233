import type { ISql } from 'postgres';
import {
  holdText,
  type FormerCapability,
  type HeldText,
  type ServedCapability,
  type ServedServer,
} from '../../application/ports/snapshot.js';
import type { CapabilityRef } from '../../domain/capability/capability.js';
import type { Position } from '../../domain/events.js';
import { parseServer } from '../server-replay/tables.js';

type Entry = Omit<ServedCapability, 'text'> & { server_id: string };
type Changed = { id: string; deleted: boolean; state: string; size: number };

/** Texts are fetched in runs, so that a large catalog is never held twice. */
const TEXTS_AT_ONCE = 200;
/** Servers are loaded in runs of about this many rows, and other work goes on between two runs. */
const ROWS_AT_ONCE = 2000;
/** A server can list new names without end, so a snapshot holds only so many of its former ones. */
const MAX_FORMER = 2000;

/** Gives each entry its text, in the form that `hold` makes, fetching those that `texts` lacks. */
export async function withTexts<Listed extends { fingerprint: string }, Text>(
  tx: ISql,
  entries: readonly Listed[],
  hold: (text: string) => Text,
  texts = new Map<string, Text>(),
) {
  const missing = [...new Set(entries.map((e) => e.fingerprint))].filter((f) => !texts.has(f));
  for (let from = 0; from < missing.length; from += TEXTS_AT_ONCE) {
    const rows = await tx<{ fingerprint: string; text: string }[]>`
      select fingerprint, text from catalog_definitions
      where fingerprint = any(${missing.slice(from, from + TEXTS_AT_ONCE)})`;
    for (const { fingerprint, text } of rows) texts.set(fingerprint, hold(text));
  }
  return entries.flatMap((entry) => {
    const text = texts.get(entry.fingerprint);
    return text === undefined ? [] : [{ ...entry, text }];
  });
}

/** The servers that changed after `since`, by id; a deleted one as `undefined`. */
export async function loadCatalogChanges(
  tx: ISql,
  since: Position,
  known: ReadonlyMap<string, ServedServer>,
): Promise<Map<string, ServedServer | undefined>> {
  const rows = await tx<Changed[]>`
    select s.id, s.deleted, s.state, (
      1 + (select count(*) from catalog_entries where server_id = s.id)
        + (select count(*) from catalog_withheld where server_id = s.id)
        + (select count(*) from catalog_former where server_id = s.id))::int as size
    from catalog_changes c join catalog_servers s on s.id = c.server_id
    where c.position > ${since}`;
  const changes = new Map<string, ServedServer | undefined>();
  const texts = new Map<string, HeldText>();
  let run: Changed[] = [];
  let size = 0;
  for (const row of rows) {
    for (const { fingerprint, text } of known.get(row.id)?.capabilities ?? []) {
      texts.set(fingerprint, text);
    }
    run.push(row);
    if ((size += row.size) < ROWS_AT_ONCE && row !== rows.at(-1)) continue;
    const loaded = await loadServers(tx, run, texts);
    for (const { id } of run) changes.set(id, loaded.get(id));
    [run, size] = [[], 0];
  }
  return changes;
}

async function loadServers(tx: ISql, rows: readonly Changed[], texts: Map<string, HeldText>) {
  const ids = rows.map(({ id }) => id);
  const entries = await tx<Entry[]>`
    select server_id, kind, name, fingerprint, audience from catalog_entries
    where server_id = any(${ids}) order by server_id, kind, name`;
  const withheld = await tx<(CapabilityRef & { server_id: string })[]>`
    select server_id, kind, name from catalog_withheld
    where server_id = any(${ids}) order by server_id, kind, name`;
  const former = await tx<(FormerCapability & { server_id: string })[]>`
    select server_id, kind, name, was_approved as "wasApproved"
    from unnest(${ids}::text[]) wanted (id), lateral (
      select * from catalog_former where server_id = wanted.id
      order by was_approved desc, key limit ${MAX_FORMER}) kept`;
  const loaded = new Map(
    rows
      .filter(({ deleted }) => !deleted)
      .map(parseServer)
      .map((server) => [
        server.id,
        {
          server,
          capabilities: [] as ServedCapability[],
          withheld: [] as CapabilityRef[],
          former: [] as FormerCapability[],
        },
      ]),
  );
  for (const { server_id: id, ...entry } of await withTexts(tx, entries, holdText, texts)) {
    loaded.get(id)?.capabilities.push(entry);
  }
  for (const { server_id: id, ...ref } of withheld) loaded.get(id)?.withheld.push(ref);
  for (const { server_id: id, ...ref } of former) loaded.get(id)?.former.push(ref);
  return loaded;
}
