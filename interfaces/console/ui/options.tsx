import type { ReactNode } from 'react';
import { makeVisible } from '../../../domain/review/visible.js';
import type { Person } from '../api.js';

export interface Option<Value> {
  readonly value: Value;
  readonly label: string;
  /** Only a radio button shows a hint, or can be disabled. */
  readonly hint?: ReactNode;
  readonly disabled?: boolean;
  /** Only a segmented control shows a count. */
  readonly count?: number;
}

type Described = string | Omit<Option<never>, 'value'>;

/** What a control offers: a list, in which a string labels itself, or a table by value. */
export type Choices<Value extends string> =
  readonly (Value | Option<Value>)[] | Readonly<Record<Value, Described>>;

const described = <Value,>(value: Value, entry: Described): Option<Value> =>
  typeof entry === 'string' ? { value, label: entry } : { ...entry, value };

export const optionsOf = <Value extends string>(choices: Choices<Value>): Option<Value>[] =>
  'length' in choices
    ? choices.map((each) => (typeof each === 'string' ? described(each, each) : each))
    : (Object.keys(choices) as Value[]).map((value) => described(value, choices[value]));

export const Options = ({ options }: { options: Choices<string> }) =>
  optionsOf(options).map(({ value, label }) => (
    <option key={value} value={value}>
      {makeVisible(label)}
    </option>
  ));

export const slugOption = ({ slug }: { slug: string }) => slug;

export const namedOption = ({ slug, name }: { slug: string; name: string }) => ({
  value: slug,
  label: name,
});

/** Two people can share a name, but not an address. */
export const personOption = ({ id, name, email }: Pick<Person, 'id' | 'name' | 'email'>) => ({
  value: id,
  label: email ? `${name} (${email})` : name,
});

/** Takes `one` out of `chosen` if it is there, and adds it otherwise. */
export const toggled = <Value,>(chosen: readonly Value[], one: Value) =>
  chosen.includes(one) ? chosen.filter((each) => each !== one) : [...chosen, one];
