import { Check, SearchX } from 'lucide-react';
import { useCallback, useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { useAction } from '../api.js';
import { CARDS_AT_ONCE } from '../diff/differences.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { number } from '../ui/format.js';
import { toggled } from '../ui/options.js';
import { Empty, useGradually } from '../ui/states.js';
import { DecisionDialog, type Asked } from './decision-dialog.js';
import { cardId, ItemCard, type Act } from './item-card.js';
import type { Item, ItemState } from './items.js';
import type { Decisions } from './use-decisions.js';

interface ItemListProps {
  readonly items: readonly Item[];
  readonly stateOf: (item: Item) => ItemState;
  readonly fresh: ReadonlySet<string>;
  readonly mayDecide: boolean;
  readonly decisions: Decisions;
  /** The toolbar shows the filters while nothing is selected. */
  readonly filters: ReactNode;
}

const TAKES_KEYS = 'input:not([type="checkbox"]), textarea, select';

/** Binds single keys for a page, except in a text field and while a dialog is open. */
function useShortcuts(actions: Readonly<Record<string, (event: KeyboardEvent) => void>>) {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const action = actions[key];
    if (action === undefined || ctrlKey || metaKey || altKey) return;
    if (target instanceof Element && target.matches(TAKES_KEYS)) return;
    if (document.querySelector('[role="dialog"]')) return;
    event.preventDefault();
    action(event);
  });
  useEffect(() => {
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}

/** The card that the keys act on. `go` also brings the card into view. */
function useCursor(items: readonly Item[]) {
  const [held, setCursor] = useState({ items, index: 0, moved: false });
  const cursor = held.items === items ? held : undefined;
  useEffect(() => {
    const item = cursor?.moved ? cursor.items[cursor.index] : undefined;
    const card = item && document.getElementById(cardId(item));
    card?.focus({ preventScroll: true });
    card?.scrollIntoView({ block: 'nearest' });
  }, [cursor]);
  return {
    index: cursor?.index ?? 0,
    point: (index: number) => setCursor({ items, index, moved: false }),
    go: (index: number) => items[index] && setCursor({ items, index, moved: true }),
  };
}

/** Keeps `act` the same between renders, so that cards that have not changed are not redrawn. */
function useSteady(act: Act): Act {
  const latest = useRef(act);
  useEffect(() => {
    latest.current = act;
  });
  return useCallback((action, item) => latest.current(action, item), []);
}

export function ItemList({ items, stateOf, fresh, mayDecide, decisions, filters }: ItemListProps) {
  const cursor = useCursor(items);
  const { shown, more } = useGradually(items, CARDS_AT_ONCE, cursor.index);
  const [ticked, setTicked] = useState<ReadonlySet<Item>>(new Set());
  const [asked, setAsked] = useState<Asked>();
  const open = mayDecide ? items.filter((item) => stateOf(item) === 'open') : [];
  const selected = open.filter((item) => ticked.has(item));
  const current = open.find((item) => item === items[cursor.index]);

  function moveOn(decided: readonly Item[]) {
    setAsked(undefined);
    const done = new Set(decided);
    const left = open.filter((item) => !done.has(item));
    const later = new Set(items.slice(cursor.index));
    const next = left.find((item) => later.has(item)) ?? left[0];
    if (next) cursor.go(items.indexOf(next));
    else scrollTo(0, 0);
  }

  const approveAtOnce = useAction(decisions.approve, {
    success: (said) => said,
    onDone: (_, decided) => moveOn(decided),
  });

  /** An approval cannot be taken back, so only a single change of low risk goes unasked. */
  function decide(action: Asked['action'], chosen: readonly Item[]) {
    const [first] = chosen;
    if (first === undefined || approveAtOnce.isPending) return;
    const isLight = chosen.length === 1 && first.risk !== 'high' && stateOf(first) === 'open';
    if (action === 'approve' && isLight) approveAtOnce.mutate(chosen);
    else setAsked({ action, items: chosen });
  }

  const act = useSteady((action, item) => {
    if (action === 'point') cursor.point(items.indexOf(item));
    else if (action !== 'select') decide(action, [item]);
    else setTicked(new Set(toggled(selected, item)));
  });

  const toggleAll = () => setTicked(new Set(selected.length === open.length ? [] : open));
  const byKey = (action: Asked['action']) => (event: KeyboardEvent) => {
    if (!event.repeat) decide(action, selected.length > 0 || !current ? selected : [current]);
  };
  useShortcuts({
    j: () => cursor.go(cursor.index + 1),
    k: () => cursor.go(cursor.index - 1),
    x: () => current && act('select', current),
    '*': toggleAll,
    Escape: () => setTicked(new Set()),
    a: byKey('approve'),
    r: byKey('reject'),
  });

  return (
    <div className="stack changes">
      <div className="review-toolbar row">
        {open.length > 0 && (
          <input
            type="checkbox"
            aria-label="Select all"
            checked={selected.length === open.length}
            ref={(box) => {
              if (box) box.indeterminate = selected.length > 0 && selected.length < open.length;
            }}
            onChange={toggleAll}
          />
        )}
        {selected.length === 0 ? (
          filters
        ) : (
          <>
            <strong>{number(selected.length)} selected</strong>
            <Button className="push" onClick={() => decide('reject', selected)}>
              Reject selected
            </Button>
            <Button variant="primary" icon={Check} onClick={() => decide('approve', selected)}>
              Approve selected
            </Button>
          </>
        )}
      </div>
      {items.length === 0 && <Empty card icon={SearchX} title="No change has this risk" />}
      {shown.map((item, index) => (
        <ItemCard
          key={item.id}
          item={item}
          state={stateOf(item)}
          progress={decisions.progress}
          current={index === cursor.index}
          selected={ticked.has(item)}
          fresh={item.capabilities.some((each) => fresh.has(keyOf(each)))}
          mayDecide={mayDecide}
          act={act}
        />
      ))}
      {more}
      {asked && (
        <DecisionDialog
          {...asked}
          decisions={decisions}
          onDone={() => moveOn(asked.items)}
          onClose={() => setAsked(undefined)}
        />
      )}
    </div>
  );
}
