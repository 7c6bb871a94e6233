import { Search } from 'lucide-react';
import { useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';
import { makeVisible } from '../../../domain/review/visible.js';
import { number } from './format.js';

const TYPING_PAUSE_MS = 200;

export interface Option<Value> {
  readonly value: Value;
  readonly label: string;
}

interface Control<Value> {
  readonly label: string;
  readonly value: Value;
  readonly onChange: (value: Value) => void;
}

/** State that lives in the address, so that the view can be shared. Absent is `''`. */
export function useParams<Name extends string>(...names: Name[]) {
  const [search, setSearch] = useSearchParams();
  const values = Object.fromEntries(names.map((name) => [name, search.get(name) ?? '']));
  function set(changed: Partial<Record<Name, string | number>>) {
    const next = new URLSearchParams(location.search);
    for (const [name, value = ''] of Object.entries<string | number | undefined>(changed)) {
      if (value === '') next.delete(name);
      else next.set(name, String(value));
    }
    setSearch(next, { replace: true });
  }
  return [values as Record<Name, string>, set] as const;
}

/** `value`, once it has stopped changing. */
export function useSettled<Value>(value: Value, pauseMs = TYPING_PAUSE_MS) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), pauseMs);
    return () => clearTimeout(timer);
  }, [value, pauseMs]);
  return settled;
}

export const SearchBox = ({ label, value, onChange }: Control<string>) => (
  <div className="search">
    <Search />
    <input
      className="input"
      type="search"
      aria-label={label}
      placeholder={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    />
  </div>
);

export const Options = ({ options }: { options: readonly Option<string>[] }) =>
  options.map(({ value, label }) => (
    <option key={value} value={value}>
      {makeVisible(label)}
    </option>
  ));

/** A choice in a toolbar. `all` labels the choice of nothing, whose value is `''`. */
export function Filter(
  props: Control<string> & { all?: string; options: readonly Option<string>[] },
) {
  const { label, value, onChange, all, options } = props;
  return (
    <select
      className="input filter"
      aria-label={label}
      value={value}
      onChange={({ target }) => onChange(target.value)}
    >
      {all && <option value="">{all}</option>}
      <Options options={options} />
    </select>
  );
}

export function Segmented<Value extends string>(
  props: Control<Value> & { options: readonly (Option<Value> & { count?: number })[] },
) {
  return (
    <div className="segmented" role="group" aria-label={props.label}>
      {props.options.map(({ value, label, count }) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
          {count !== undefined && <span className="tally">{number(count)}</span>}
        </button>
      ))}
    </div>
  );
}
