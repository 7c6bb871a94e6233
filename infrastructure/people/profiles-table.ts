import postgres, { type Sql } from 'postgres';
import type { Profiles } from '../../application/ports/profiles.js';
import { emailTaken } from '../../domain/access/person.js';

function explainTaken(error: unknown): never {
  const taken =
    error instanceof postgres.PostgresError && error.constraint_name === 'profiles_email';
  throw taken ? emailTaken() : error;
}

export const createProfiles = (sql: Sql): Profiles => ({
  async save(person, { name, email = null }) {
    await sql`
      insert into profiles (person, name, email) values (${person}, ${name}, ${email})
      on conflict (person) do update set name = excluded.name, email = excluded.email
    `.catch(explainTaken);
  },
  async update(person, { name = null, email = null }) {
    await sql`
      update profiles set name = coalesce(${name}, name), email = coalesce(${email}, email)
      where person = ${person}`.catch(explainTaken);
  },
  async holderOf(email) {
    const [row] = await sql<{ person: string }[]>`
      select person from profiles where lower(email) = lower(${email ?? null})`;
    return row?.person;
  },
  async load(people) {
    if (people.length === 0) return new Map();
    const rows = await sql<{ person: string; name: string; email: string | null }[]>`
      select person, name, email from profiles where person = any(${people})`;
    return new Map(
      rows.map(({ person, name, email }) => [person, email === null ? { name } : { name, email }]),
    );
  },
  async erase(person) {
    await sql`delete from profiles where person = ${person}`;
  },
});
