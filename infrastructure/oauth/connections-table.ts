import type { Sql } from 'postgres';
import type { ConnectionKey, ConnectionStore } from '../../application/ports/connections.js';
import type { Cipher } from '../../application/ports/secrets.js';
import type { Connection, Tokens } from '../../domain/oauth/connection.js';
import { hasPassed } from '../database/driver.js';

type Row = Omit<Connection, 'tokens' | 'connectedAt'> & { connectedAt: Date; sealed: string };

/** The owner comes from the row, so tokens moved to another person or server do not open. */
const ownerOf = ({ serverId, person, binding }: ConnectionKey) =>
  `connection:${serverId}:${person}:${binding}`;

export function createConnectionStore(sql: Sql, cipher: Cipher): ConnectionStore {
  const key = () => sql`id, server_id as "serverId", person, binding`;
  const columns = () =>
    sql`${key()}, asked, granted, connected_at as "connectedAt", version, sealed`;
  const asRead = ({ id, version }: Connection) => sql`id = ${id} and version = ${version}`;
  const seal = (connection: Connection, tokens: Tokens) =>
    cipher.seal(ownerOf(connection), JSON.stringify(tokens));

  function opened({ sealed, connectedAt, ...row }: Row): Connection {
    const text = cipher.open(ownerOf(row), sealed);
    const tokens = text === undefined ? undefined : (JSON.parse(text) as Tokens);
    return { ...row, connectedAt: connectedAt.toISOString(), tokens };
  }

  return {
    async find(serverId, person) {
      const [row] = await sql<Row[]>`
        select ${columns()} from connections where server_id = ${serverId} and person = ${person}`;
      return row && opened(row);
    },
    async of(person) {
      const rows = await sql<Row[]>`select ${columns()} from connections where person = ${person}`;
      return rows.map(opened);
    },
    async count(serverId, binding) {
      const [{ count }] = await sql<[{ count: number }]>`
        select count(*)::int from connections where server_id = ${serverId} and binding = ${binding}`;
      return count;
    },
    keys: (after, limit) => sql<ConnectionKey[]>`
      select ${key()} from connections where id > ${after} order by id limit ${limit}`,

    async save(connection) {
      const { id, serverId, person, binding, asked, granted, connectedAt, version } = connection;
      await sql`
        insert into connections
          (id, server_id, person, binding, asked, granted, connected_at, version, owner, sealed)
        values (${id}, ${serverId}, ${person}, ${binding}, ${asked}::text[], ${granted}::text[],
          ${connectedAt}, ${version}, ${ownerOf(connection)}, ${seal(connection, connection.tokens)})
        on conflict (server_id, person) do update set
          id = excluded.id, binding = excluded.binding, asked = excluded.asked,
          granted = excluded.granted, connected_at = excluded.connected_at,
          version = excluded.version, locked_until = null, owner = excluded.owner,
          sealed = excluded.sealed`;
    },
    async remove(ids) {
      const rows = await sql<Row[]>`
        delete from connections where id = any(${ids}::text[]) returning ${columns()}`;
      return rows.map(opened);
    },
    async removeUnder(serverId, binding) {
      const rows = await sql<Row[]>`
        delete from connections where server_id = ${serverId} and binding = ${binding}
        returning ${columns()}`;
      return rows.map(opened);
    },

    async lock(connection, ms) {
      const { count } = await sql`
        update connections set locked_until = now() + ${ms}::float8 * interval '1 millisecond'
        where ${asRead(connection)} and (locked_until is null or ${hasPassed(sql, 'locked_until', ms)})`;
      return count === 1;
    },
    async unlock(connection) {
      await sql`update connections set locked_until = null where ${asRead(connection)}`;
    },
    async renew(connection, tokens) {
      const { count } = await sql`
        update connections
        set sealed = ${seal(connection, tokens)}, version = version + 1, locked_until = null
        where ${asRead(connection)}`;
      return count === 1;
    },
    async drop(connection) {
      await sql`delete from connections where ${asRead(connection)}`;
    },
  };
}
