import { useEffect, useState } from 'react';
import { useSearchParams } from 'wouter';

const TYPING_PAUSE_MS = 200;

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
