import canonical from 'fast-json-stable-stringify';
import type { ISql } from 'postgres';
import { eventsOf, streamId, type Recorded } from '../../domain/events.js';
import { health } from '../../domain/health/check.js';
import {
  newWatch,
  NOTICE_LIFE_MS,
  watchHealth,
  watchServer,
  type Watch,
} from '../../domain/webhooks/notices.js';
import { webhooks } from '../../domain/webhooks/webhook.js';
import type { Projection } from '../projection.js';
import { insertRows, parseState, upsertRows } from '../rows.js';
import { replayServers, serverIndexes, serverTables } from '../server-replay.js';
import { foldStates, STATE_COLUMNS } from '../state-table.js';

async function deriveNotices(tx: ISql, batch: readonly Recorded[]) {
  const steps = await replayServers(tx, 'notice', batch);
  const checks = eventsOf(health, batch);
  const ids = [
    ...steps.map(({ server }) => server.id),
    ...checks.map(({ stream }) => streamId(stream)),
  ];
  if (ids.length === 0) return;
  const known = await tx<{ server_id: string; state: string }[]>`
    select server_id, state from notice_watches where server_id = any(${[...new Set(ids)]})`;
  const watches = new Map(known.map((row) => [row.server_id, parseState<Watch>(row)]));
  const deleted = new Set<string>();
  const inOrder = [...steps, ...checks.map((event) => ({ event }))].sort((a, b) =>
    a.event.position < b.event.position ? -1 : 1,
  );
  const rows = inOrder.flatMap((step) => {
    let notices;
    if ('server' in step) {
      const { server, event, capabilities } = step;
      const watch = watches.get(server.id) ?? newWatch(server);
      notices = watchServer(
        watch,
        event,
        server,
        capabilities.map(({ after }) => after),
      );
      watches.set(server.id, watch);
      if (step.deleted && watches.delete(server.id)) deleted.add(server.id);
    } else {
      const watch = watches.get(streamId(step.event.stream));
      notices = watch ? watchHealth(watch, step.event) : [];
    }
    const { position } = step.event;
    return notices.map((notice) => ({ position, at: notice.at, state: canonical(notice) }));
  });
  const stored = new Map(known.map((row) => [row.server_id, row.state]));
  const changed = Array.from(watches, ([id, watch]) => ({
    server_id: id,
    state: canonical(watch),
  }));
  await upsertRows(
    tx,
    'notice_watches',
    ['server_id'],
    changed.filter((row) => row.state !== stored.get(row.server_id)),
  );
  if (deleted.size > 0) await tx`delete from notice_watches where server_id = any(${[...deleted]})`;
  await insertRows(tx, 'notices', rows);
  const latest = Math.max(...inOrder.map(({ event }) => Date.parse(event.metadata.at)));
  await tx`delete from notices where at < ${new Date(latest - NOTICE_LIFE_MS)}`;
}

/** The webhooks, and the recent notices that the log gives. It sends nothing, so a rebuild cannot. */
export const webhooksProjection: Projection = {
  name: 'webhooks',
  version: 1,
  tables: {
    ...serverTables('notice'),
    notice_watches: 'server_id text collate "C" primary key, state text not null',
    notices: 'position text collate "C" primary key, at timestamptz not null, state text not null',
    webhook_states: STATE_COLUMNS,
  },
  indexes: [...serverIndexes('notice'), 'notices (at)'],

  async apply(tx, batch) {
    await foldStates(tx, 'webhook_states', webhooks, batch);
    await deriveNotices(tx, batch);
  },
};
