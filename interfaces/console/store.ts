import { useSyncExternalStore } from 'react';

/** A value that lives outside the components that show it. */
export function createStore<Value>(value: Value) {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set: (next: Value) => {
      value = next;
      for (const listener of listeners) listener();
    },
    subscribe: (listener: () => void) => {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
  };
}

export const useStore = <Value>({ subscribe, get }: ReturnType<typeof createStore<Value>>) =>
  useSyncExternalStore(subscribe, get);

const TICK_MS = 10_000;
const clock = createStore(0);
setInterval(() => clock.set(Date.now()), TICK_MS);

/** Subscribes to the passing of time, for text such as "3 minutes ago". */
export const ticking = clock.subscribe;
