import type { Sql } from 'postgres';
import type {
  ReadingRequest,
  ReadingRequests,
  WatchState,
} from '../../application/ports/reading-requests.js';
import { hasPassed } from '../database/driver.js';

/** The least time between two readings that one server causes. */
const PAUSE_MS = 5000;
const PAUSE = `${PAUSE_MS} milliseconds`;
/** Several versions count as recent during a rolling deploy, until one has been read alone. */
const RECENT = { versions: 16, aloneFor: '1 hour' } as const;

export const createReadingRequests = (sql: Sql): ReadingRequests => ({
  async stateOf(serverId) {
    const [state] = await sql<WatchState[]>`
      select server_infos as "serverInfos", has_new_version as "hasNewVersion", reads, failures
      from server_watch where server_id = ${serverId}`;
    return state ?? { serverInfos: [], hasNewVersion: false, reads: 0, failures: 0 };
  },

  async askAfterListChanged(serverId) {
    await sql`
      insert into server_watch as w (server_id, notices) values (${serverId}, 1)
      on conflict (server_id) do update set notices = w.notices + 1`;
  },

  async askForVersion(serverId, serverInfo) {
    await sql`
      insert into server_watch as w (server_id, has_new_version) values (${serverId}, true)
      on conflict (server_id) do update set has_new_version = true
      where ${serverInfo} <> all(w.server_infos)`;
  },

  claim: (exceptServers) => sql<ReadingRequest[]>`
    update server_watch set due_at = now() + ${PAUSE}::interval where server_id in (
      select server_id from server_watch
      where (has_new_version or notices > 0) and ${hasPassed(sql, 'due_at', PAUSE_MS)}
        and server_id <> all(${exceptServers}::text[])
      for update skip locked)
    returning server_id as "serverId", has_new_version as "hasNewVersion", notices`,

  async finish({ serverId, notices }, outcome) {
    await sql`
      update server_watch set has_new_version = false, notices = greatest(notices - ${notices}, 0),
        reads = reads + ${Number(outcome === 'read')},
        failures = failures + ${Number(outcome === 'failed')},
        server_infos = case when ${outcome === 'unwatched'} then '{}' else server_infos end,
        due_at = now() + ${PAUSE}::interval
      where server_id = ${serverId}`;
  },

  async remember(serverId, serverInfo) {
    await sql`
      insert into server_watch as w (server_id, server_infos)
      values (${serverId}, array[${serverInfo}::text])
      on conflict (server_id) do update set changed_at = now(), server_infos = case
        when w.server_infos[1] = ${serverInfo} then excluded.server_infos
        else (excluded.server_infos || array_remove(w.server_infos, ${serverInfo}))
          [:${RECENT.versions}] end
      where w.server_infos[1] is distinct from ${serverInfo}
        or w.changed_at < now() - ${RECENT.aloneFor}::interval`;
  },

  servers: async () =>
    (await sql<{ id: string }[]>`select server_id as id from server_watch`).map(({ id }) => id),

  async forget(serverIds) {
    await sql`delete from server_watch where server_id = any(${serverIds}::text[])`;
  },
});
