import { useSyncExternalStore, type PropsWithChildren } from 'react';
import { Router } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { DiscardQuestion } from './discard.js';
import { hasUnsaved, settled } from './unsaved.js';

// A page cannot stop Back or Forward. So the browser always moves, and while edits are unsaved the
// console goes on showing the entry that it showed, until the person has answered.

/** The browser's entry. `place` numbers it in the history, and is `fresh` if it has no number. */
function entryNow(fresh: number) {
  // The router's own `replaceState` would announce this as a move.
  if (typeof history.state !== 'number') History.prototype.replaceState.call(history, fresh, '');
  return { place: history.state as number, path: location.pathname, search: location.search };
}

let actual = entryNow(0);
let view = { shown: actual, isHeld: false };
const listeners = new Set<() => void>();

function show(next: typeof view) {
  view = next;
  for (const listener of listeners) listener();
}

function subscribe(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

const release = () => show({ shown: actual, isHeld: false });

/** Replacing the address, as a filter does, leaves no page. */
function follow({ type }: Event) {
  actual = entryNow(actual.place + (type === 'replaceState' ? 0 : 1));
  const { place, path, search } = view.shown;
  const isLeaving = place !== actual.place && path + search !== actual.path + actual.search;
  if (isLeaving && hasUnsaved()) show({ ...view, isHeld: true });
  else release();
}

for (const type of ['popstate', 'pushState', 'replaceState']) addEventListener(type, follow);
settled.addEventListener('change', () => view.isHeld && !hasUnsaved() && release());

function stay() {
  history.go(view.shown.place - actual.place);
  show({ ...view, isHeld: false });
}

const move = (to: string, { replace = false } = {}) =>
  navigate(to, { replace, state: actual.place + (replace ? 0 : 1) });

const usePath = (): [string, typeof move] => [
  useSyncExternalStore(subscribe, () => view.shown.path),
  move,
];

const useSearch = () => useSyncExternalStore(subscribe, () => view.shown.search);

/** The router, which asks before a move drops unsaved edits. */
export function Routing({ children }: PropsWithChildren) {
  const isHeld = useSyncExternalStore(subscribe, () => view.isHeld);
  return (
    <Router hook={usePath} searchHook={useSearch}>
      {children}
      {isHeld && <DiscardQuestion onKeep={stay} onDiscard={release} />}
    </Router>
  );
}
