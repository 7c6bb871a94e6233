import postgres, { type Sql } from 'postgres';
import type { Profiles } from '../../application/ports/profiles.js';
import { conflict } from '../../domain/refusal.js';

export const createProfiles = (sql: Sql): Profiles => ({
  async save(person, { name, email = null }) {
    await sql`
      insert into profiles (person, name, email) values (${person}, ${name}, ${email})
      on conflict (person) do update set name = excluded.name, email = excluded.email
    `.catch((error: unknown) => {
      const taken =
        error instanceof postgres.PostgresError && error.constraint_name === 'profiles_email';
      throw taken ? conflict('email_taken', 'Another person has that email address.') : error;
    });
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
