import type { ISql } from 'postgres';
import { canonical } from '../../domain/canonical.js';
import {
  deadlineOf,
  evolveRelease,
  isReleaseEvent,
  type Release,
} from '../../domain/release/release.js';
import { parseState, upsertRows } from '../rows.js';
import type { ServerStep } from '../server-replay/steps.js';

/** `revision` is that of the submission, and `approved_at` that of the latest approval. */
export const RELEASE_TABLES = {
  history_releases: `
    id text collate "C" primary key, server_id text collate "C" not null, revision bigint not null,
    approved_at bigint, deadline bigint, state text not null`,
};

export const RELEASE_INDEXES = [
  'history_releases (server_id, revision)',
  'history_releases (deadline) where deadline is not null',
];

interface Row {
  readonly id: string;
  readonly server_id: string;
  readonly revision: number;
  readonly approved_at: number | null;
}

export async function recordReleases(tx: ISql, all: readonly ServerStep[]) {
  const steps = all.filter(
    ({ event, deleted }) => isReleaseEvent(event) || event.type === 'ServerRejected' || deleted,
  );
  if (steps.length === 0) return;
  const ids = steps.flatMap(({ event }) => (isReleaseEvent(event) ? event.data.id : []));
  const stored = await tx<(Row & { state: string })[]>`
    select id, server_id, revision, approved_at, state from history_releases
    where id = any(${ids}::text[])
      or (deadline is not null and server_id = any(${steps.map(({ server }) => server.id)}::text[]))`;
  const rows = new Map(
    stored.map(({ state, ...row }) => [
      row.id,
      { ...row, release: parseState<Release>({ state }) },
    ]),
  );
  const deleted = new Set(steps.flatMap((step) => (step.deleted ? step.server.id : [])));
  for (const { event, server } of steps) {
    const ofServer = () =>
      [...rows.values()].flatMap((row) => (row.server_id === server.id ? row.id : []));
    for (const id of isReleaseEvent(event) ? [event.data.id] : ofServer()) {
      const row = rows.get(id) ?? {
        id,
        server_id: server.id,
        revision: event.revision,
        approved_at: null,
      };
      const release = evolveRelease(rows.get(id)?.release, event);
      const approved_at = event.type === 'ReleaseApproved' ? event.revision : row.approved_at;
      if (release) rows.set(id, { ...row, approved_at, release });
    }
  }
  const written = Array.from(rows.values(), ({ release, ...row }) => ({
    ...row,
    deadline: deleted.has(row.server_id) ? null : (deadlineOf(release) ?? null),
    state: canonical(release),
  }));
  await upsertRows(tx, 'history_releases', ['id'], written);
}
