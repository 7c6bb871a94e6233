import type { ISql, Sql } from 'postgres';
import type { Cipher } from '../../application/ports/secrets.js';
import type { UpstreamSessions } from '../../application/ports/upstream-sessions.js';

interface Row {
  readonly id: string;
  readonly key: string;
  readonly sealed: string;
}

/** How many sessions a server may have, and one caller at that server. */
interface Bounds {
  readonly perServer: number;
  readonly perCaller: number;
}

const ownerOf = (key: string) => `upstream-session:${key}`;

export function createUpstreamSessions(sql: Sql, cipher: Cipher, bounds: Bounds): UpstreamSessions {
  const opened = ({ id, key, sealed }: Row) => ({
    id,
    key,
    content: cipher.open(ownerOf(key), sealed),
  });

  async function find(
    db: ISql,
    { key, callerId, serverId }: Parameters<UpstreamSessions['find']>[0],
  ) {
    const [row] = await db<Row[]>`select id, key, sealed from upstream_sessions where key = ${key}`;
    if (row) return opened(row);
    const [{ all, own } = { all: 0, own: 0 }] = await db<{ all: number; own: number }[]>`
      select count(*)::int as all, count(*) filter (where caller_id = ${callerId})::int as own
      from upstream_sessions where server_id = ${serverId}`;
    if (own >= bounds.perCaller) return 'caller';
    return all >= bounds.perServer ? 'server' : undefined;
  }

  return {
    find: (wanted) => find(sql, wanted),

    add: (session) =>
      sql.begin(async (tx) => {
        const { id, key, serverId, callerId, client, holder, content } = session;
        await tx`select pg_advisory_xact_lock(hashtext(${`upstream sessions ${serverId}`}))`;
        const other = await find(tx, session);
        if (other) return other;
        await tx`
          insert into upstream_sessions (id, key, server_id, caller_id, client, holder, owner, sealed)
          values (${id}, ${key}, ${serverId}, ${callerId}, ${client}, ${holder}, ${ownerOf(key)},
            ${cipher.seal(ownerOf(key), content)})`;
        return undefined;
      }),

    async holders() {
      const rows = await sql<{ holder: string }[]>`select distinct holder from upstream_sessions`;
      return rows.map(({ holder }) => holder);
    },

    async remove({ id, client, holders, idleMs }) {
      const rows = await sql<Row[]>`
        delete from upstream_sessions where false
          ${id ? sql`or id = ${id}` : sql``}
          ${client ? sql`or client = ${client}` : sql``}
          ${holders ? sql`or holder = any(${holders}::text[])` : sql``}
          ${idleMs ? sql`or used_at < now() - ${idleMs} * interval '1 ms'` : sql``}
        returning id, key, sealed`;
      return rows.map(opened);
    },

    async touch(used, known) {
      // Rows that another replica is writing are in use there too, and waiting could deadlock.
      const rows = await sql<{ id: string }[]>`
        with touched as (
          update upstream_sessions set used_at = now() where id in (
            select id from upstream_sessions where id = any(${used}::text[]) for update skip locked))
        select id from upstream_sessions where id = any(${known}::text[])`;
      return new Set(rows.map(({ id }) => id));
    },

    async markPinged(id) {
      await sql`update upstream_sessions set is_pinged = true where id = ${id}`;
    },

    async pinged() {
      return (await sql<Row[]>`select id, key, sealed from upstream_sessions where is_pinged`).map(
        opened,
      );
    },
  };
}
