import { randomUUID } from 'node:crypto';
import { LONGEST_LEASE_MS, type Leases } from '../../application/ports/leases.js';
import type { Database } from '../database/database.js';
import { hasPassed } from '../database/driver.js';

export function createLeases({ essential: sql, embedded }: Database): Leases {
  // The data folder's lock admits one process.
  if (embedded) return { hold: async () => true, release: async () => undefined };
  const holder = randomUUID();
  return {
    async hold(name, ms) {
      const taken = await sql`
        insert into leases as l (name, holder, held_until)
        values (${name}, ${holder}, now() + ${ms}::float8 * interval '1 millisecond')
        on conflict (name) do update set holder = excluded.holder, held_until = excluded.held_until
        where l.holder = excluded.holder or ${hasPassed(sql, 'l.held_until', LONGEST_LEASE_MS)}`;
      return taken.count === 1;
    },
    async release(name) {
      await sql`delete from leases where name = ${name} and holder = ${holder}`;
    },
  };
}
