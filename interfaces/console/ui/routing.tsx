import { useSyncExternalStore, type PropsWithChildren } from 'react';
import { Router } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { createStore, useStore } from '../store.js';
import { DiscardQuestion } from './discard.js';
import { hasUnsaved, holders } from './unsaved.js';

// A page cannot stop Back or Forward. So the browser always moves, and while edits are unsaved the
// console goes on showing the entry that it showed, until the person has answered.

/** The browser's entry. `place` numbers it in the history, and is `fresh` if it has no number. */
function entryNow(fresh: number) {
  // The router's own `replaceState` would announce this as a move.
  if (typeof history.state !== 'number') History.prototype.replaceState.call(history, fresh, '');
  return { place: history.state as number, path: location.pathname, search: location.search };
}

let actual = entryNow(0);
const view = createStore({ shown: actual, isHeld: false });

const release = () => view.set({ shown: actual, isHeld: false });

/** Replacing the address, as a filter does, leaves no page. */
function follow({ type }: Event) {
  actual = entryNow(actual.place + (type === 'replaceState' ? 0 : 1));
  const { shown } = view.get();
  const { place, path, search } = shown;
  const isLeaving = place !== actual.place && path + search !== actual.path + actual.search;
  if (isLeaving && hasUnsaved()) view.set({ shown, isHeld: true });
  else release();
}

for (const type of ['popstate', 'pushState', 'replaceState']) addEventListener(type, follow);
holders.subscribe(() => view.get().isHeld && !hasUnsaved() && release());

function stay() {
  const { shown } = view.get();
  history.go(shown.place - actual.place);
  view.set({ shown, isHeld: false });
}

const move = (to: string, { replace = false } = {}) =>
  navigate(to, { replace, state: actual.place + (replace ? 0 : 1) });

const usePath = (): [string, typeof move] => [
  useSyncExternalStore(view.subscribe, () => view.get().shown.path),
  move,
];

const useSearch = () => useSyncExternalStore(view.subscribe, () => view.get().shown.search);

/** The router, which asks before a move drops unsaved edits. */
export function Routing({ children }: PropsWithChildren) {
  const { isHeld } = useStore(view);
  return (
    <Router hook={usePath} searchHook={useSearch}>
      {children}
      {isHeld && <DiscardQuestion onKeep={stay} onDiscard={release} />}
    </Router>
  );
}
