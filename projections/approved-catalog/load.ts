import type { ISql } from 'postgres';
import type { ServedCapability, ServedServer } from '../../application/ports/snapshot.js';
import type { CapabilityRef } from '../../domain/capability/capability.js';
import type { Position } from '../../domain/events.js';
import { parseServer } from '../server-replay/tables.js';

type Entry = Omit<ServedCapability, 'text'> & { server_id: string };

/** Texts are fetched in runs, so that a large catalog is never held twice. */
const TEXTS_AT_ONCE = 200;

/** Gives each entry its text, fetching those that `texts` lacks. */
export async function withTexts<Listed extends { fingerprint: string }>(
  tx: ISql,
  entries: readonly Listed[],
  texts: Map<string, string>,
) {
  const missing = [...new Set(entries.map((e) => e.fingerprint))].filter((f) => !texts.has(f));
  for (let from = 0; from < missing.length; from += TEXTS_AT_ONCE) {
    const rows = await tx<{ fingerprint: string; text: string }[]>`
      select fingerprint, text from catalog_definitions
      where fingerprint = any(${missing.slice(from, from + TEXTS_AT_ONCE)})`;
    for (const { fingerprint, text } of rows) texts.set(fingerprint, text);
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
  const rows = await tx<{ id: string; deleted: boolean; state: string }[]>`
    select s.id, s.deleted, s.state
    from catalog_changes c join catalog_servers s on s.id = c.server_id where c.position > ${since}`;
  if (rows.length === 0) return new Map();
  const ids = rows.map(({ id }) => id);
  const entries = await tx<Entry[]>`
    select server_id, kind, name, fingerprint, audience from catalog_entries
    where server_id = any(${ids}) order by server_id, kind, name`;
  const held = ids.flatMap((id) => known.get(id)?.capabilities ?? []);
  const texts = new Map(held.map(({ fingerprint, text }) => [fingerprint, text]));
  const withheld = await tx<(CapabilityRef & { server_id: string })[]>`
    select server_id, kind, name from catalog_withheld
    where server_id = any(${ids}) order by server_id, kind, name`;
  const loaded = new Map(
    rows
      .filter(({ deleted }) => !deleted)
      .map(parseServer)
      .map((server) => [
        server.id,
        { server, capabilities: [] as ServedCapability[], withheld: [] as CapabilityRef[] },
      ]),
  );
  for (const { server_id: id, ...entry } of await withTexts(tx, entries, texts)) {
    loaded.get(id)?.capabilities.push(entry);
  }
  for (const { server_id: id, ...ref } of withheld) loaded.get(id)?.withheld.push(ref);
  return new Map(ids.map((id) => [id, loaded.get(id)]));
}
