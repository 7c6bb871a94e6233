import { useEffect, useEffectEvent, useState } from 'react';
import { provenUrl, type AuditEntry, type Input } from '../api.js';

/** The tail holds this many entries, and drops the oldest. */
export const MOST_FOLLOWED = 500;

export interface Tail {
  readonly state: 'connecting' | 'live' | 'stopped';
  /** The entries, newest first. */
  readonly entries: readonly AuditEntry[];
  readonly why?: string;
}

const AT_FIRST: Tail = { state: 'connecting', entries: [] };

const dataOf = (event: MessageEvent<string>): unknown => JSON.parse(event.data);

/** Follows the log while `filters` is given. No entry written after `onReady` is missed. */
export function useTail(
  filters: Input<'/audit/tail'> | undefined,
  onReady: () => void,
): Tail | undefined {
  const url = filters && provenUrl('/audit/tail', filters);
  const [tail, setTail] = useState(AT_FIRST);
  const ready = useEffectEvent(onReady);
  useEffect(() => {
    if (url === undefined) return undefined;
    const source = new EventSource(url);
    const change = (changed: Partial<Tail>) => setTail((held) => ({ ...held, ...changed }));
    source.addEventListener('ready', () => {
      change({ state: 'live' });
      ready();
    });
    source.addEventListener('entry', (event: MessageEvent<string>) => {
      const entry = dataOf(event) as AuditEntry;
      setTail((held) => ({ ...held, entries: [entry, ...held.entries].slice(0, MOST_FOLLOWED) }));
    });
    source.addEventListener('end', (event: MessageEvent<string>) => {
      const { code, detail } = dataOf(event) as { code: string; detail: string };
      // The browser reconnects by itself, and another replica carries on from the last entry.
      if (code === 'shutting_down') return;
      source.close();
      change({ state: 'stopped', why: detail });
    });
    source.addEventListener('error', () =>
      change({ state: source.readyState === source.CLOSED ? 'stopped' : 'connecting' }),
    );
    return () => {
      source.close();
      setTail(AT_FIRST);
    };
  }, [url]);
  return url === undefined ? undefined : tail;
}
