import type { Person } from '../api/types.js';

/** Two people can share a name, but not an address. */
export const personOption = ({ id, name, email }: Pick<Person, 'id' | 'name' | 'email'>) => ({
  value: id,
  label: email ? `${name} (${email})` : name,
});
