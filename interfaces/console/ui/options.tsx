import { makeVisible } from '../../../domain/review/visible.js';
import type { Person } from '../api.js';

export interface Option<Value> {
  readonly value: Value;
  readonly label: string;
}

export const Options = ({ options }: { options: readonly Option<string>[] }) =>
  options.map(({ value, label }) => (
    <option key={value} value={value}>
      {makeVisible(label)}
    </option>
  ));

/** The keys of a table, each labelled by its entry. */
export const optionsOf = <Value extends string>(table: Record<Value, string | { label: string }>) =>
  (Object.keys(table) as Value[]).map((value) => {
    const entry: string | { label: string } = table[value];
    return { value, label: typeof entry === 'string' ? entry : entry.label };
  });

export const plainOption = (value: string) => ({ value, label: value });

export const slugOption = ({ slug }: { slug: string }) => plainOption(slug);

export const namedOption = ({ slug, name }: { slug: string; name: string }) => ({
  value: slug,
  label: name,
});

/** Two people can share a name, but not an address. */
export const personOption = ({ id, name, email }: Pick<Person, 'id' | 'name' | 'email'>) => ({
  value: id,
  label: email ? `${name} (${email})` : name,
});
