import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sql } from 'postgres';
import type { Log } from '../../application/ports/log.js';
import type { Relay } from '../../application/ports/relay.js';
import type { Cipher } from '../../application/ports/secrets.js';
import { deferred } from '../../domain/deferred.js';
import { createBroadcast } from '../database/broadcast.js';
import type { Database } from '../database/database.js';

/** A message that no replica has taken after this long is withdrawn. */
const PATIENCE_MS = 3000;
const TAKEN = 'taken';

const ownerOf = (address: string) => `relay:${hash('sha256', address, 'base64url')}`;

/** A message for another replica waits in a table, since a notification holds under 8,000 bytes. */
export function createRelay(database: Database, cipher: Cipher, log: Log): Relay {
  const { sql } = database;
  const broadcast = createBroadcast(database, 'mcp_ledger_relay', log);
  const listeners = new Map<string, ((message: string) => void)[]>();
  const awaited = new Map<string, (isTaken: boolean) => void>();

  const warn = (err: unknown) => log.warn({ err }, 'A message between replicas was lost');
  const remove = async (id: string) =>
    (
      await sql<
        { sealed: string }[]
      >`delete from relayed_messages where id = ${id} returning sealed`
    )[0];

  function deliver(owner: string, message: string | undefined) {
    const hear = listeners.get(owner)?.at(-1);
    if (hear === undefined || message === undefined) return false;
    hear(message);
    return true;
  }

  async function take(owner: string, id: string) {
    const row = await remove(id);
    if (row) broadcast.send(`${TAKEN} ${id} ${deliver(owner, cipher.open(owner, row.sealed))}`);
  }

  broadcast.listen((notice) => {
    const [owner = '', id = '', isHeard] = notice.split(' ');
    if (owner === TAKEN) awaited.get(id)?.(isHeard === 'true');
    else if (listeners.has(owner)) take(owner, id).catch(warn);
  });

  async function post(owner: string, message: string) {
    const [id, taken] = [randomUUID(), deferred<boolean>()];
    await sql`
      insert into relayed_messages (id, owner, sealed)
      values (${id}, ${owner}, ${cipher.seal(owner, message)})`;
    awaited.set(id, taken.resolve);
    broadcast.send(`${owner} ${id}`);
    const isTaken = await Promise.race([
      taken.promise,
      sleep(PATIENCE_MS, undefined, { ref: false }),
    ]);
    awaited.delete(id);
    return isTaken ?? (await remove(id)) === undefined;
  }

  return {
    listen(address, hear) {
      const owner = ownerOf(address);
      listeners.set(owner, [...(listeners.get(owner) ?? []), hear]);
      return () => {
        const others = listeners.get(owner)?.filter((each) => each !== hear) ?? [];
        if (others.length > 0) listeners.set(owner, others);
        else listeners.delete(owner);
      };
    },

    async send(address, message) {
      const owner = ownerOf(address);
      if (deliver(owner, message)) return true;
      return !database.embedded && post(owner, message).catch((err: unknown) => (warn(err), false));
    },
  };
}

/** Erases what a replica that died left behind. */
export async function eraseStrayMessages(sql: Sql) {
  await sql`delete from relayed_messages where sent_at < now() - interval '1 minute'`;
}
