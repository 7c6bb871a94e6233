import { streamId } from '../../domain/events.js';
import { timelineEntry, type TimelineEntry } from '../../domain/review/timeline.js';
import { servers } from '../../domain/server/server.js';
import { eventsIn } from '../batch.js';
import type { Projection } from '../projection.js';
import { parseState, upsertRows } from '../rows.js';

/** Each server's events, folded as they arrive, so that a page costs the same however many it holds. */
export const timeline: Projection = {
  name: 'timeline',
  version: 3,
  tables: {
    timeline_entries: `
      slug text collate "C", first_revision bigint, server_id text collate "C" not null,
      type text collate "C" not null, state text not null, primary key (slug, first_revision)`,
  },
  indexes: [
    'timeline_entries (server_id, first_revision)',
    "timeline_entries (server_id, type, first_revision) where type = 'ServerApproved'",
  ],

  async apply(tx, batch) {
    const events = eventsIn(servers, batch);
    if (events.length === 0) return;
    const slugs = [...new Set(events.map(({ stream }) => streamId(stream)))];
    const known = await tx<{ slug: string; server_id: string; state: string }[]>`
      select latest.* from unnest(${slugs}::text[]) wanted (slug) cross join lateral (
        select slug, server_id, state from timeline_entries where slug = wanted.slug
        order by first_revision desc limit 1) latest`;
    const latest = new Map(
      known.map((row) => [row.slug, { id: row.server_id, entry: parseState<TimelineEntry>(row) }]),
    );
    const written = new Map<string, { slug: string; id: string; entry: TimelineEntry }>();
    for (const event of events) {
      const slug = streamId(event.stream);
      const id = event.type === 'ServerRegistered' ? event.data.serverId : latest.get(slug)?.id;
      if (id === undefined) throw new Error(`${event.type} in ${event.stream} has no server.`);
      const { at, actor, requestId } = event.metadata;
      const entry = timelineEntry(latest.get(slug)?.entry, { at, actor, requestId, ...event });
      latest.set(slug, { id, entry });
      written.set(`${slug} ${entry.firstRevision}`, { slug, id, entry });
    }
    const rows = Array.from(written.values(), ({ slug, id, entry }) => ({
      slug,
      first_revision: entry.firstRevision,
      server_id: id,
      type: entry.type,
      state: JSON.stringify(entry),
    }));
    await upsertRows(tx, 'timeline_entries', ['slug', 'first_revision'], rows);
  },
};
