import { Check, SearchX } from 'lucide-react';
import {
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
  type ReactNode,
} from 'react';
import { useAction } from '../api.js';
import { useCards } from '../diff/differences.js';
import { ItemTitles } from '../diff/folded.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { number } from '../ui/format.js';
import { toggled } from '../ui/options.js';
import { Empty } from '../ui/states.js';
import { toast } from '../ui/toast.js';
import { DecisionDialog, type Asked } from './decision-dialog.js';
import { ItemCard, type Act } from './item-card.js';
import type { Item, ItemState } from './items.js';
import { cardOf, isInSight } from './sight.js';
import type { Decisions } from './use-decisions.js';
import { useFolding } from './use-folding.js';

interface ItemListProps {
  readonly items: readonly Item[];
  readonly stateOf: (item: Item) => ItemState;
  readonly fresh: ReadonlySet<string>;
  readonly mayDecide: boolean;
  readonly decisions: Decisions;
  /** The toolbar shows the filters while nothing is selected. */
  readonly filters: ReactNode;
}

interface Choice extends Asked {
  readonly byKey: boolean;
}

/** Nobody has read a card that a decision brought up less than this long ago. */
const SETTLING_MS = 600;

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

/** The card that the keys act on, held by its id. `go` also brings the card into view. */
function useCursor(items: readonly Item[]) {
  const [cursor, setCursor] = useState<{ item: Item; moved: boolean }>();
  useLayoutEffect(() => {
    const card = cursor?.moved && cardOf(cursor.item);
    if (!card) return;
    card.focus({ preventScroll: true });
    // A tall card is read from its start, whichever side it is reached from.
    card.scrollIntoView({ block: card.offsetHeight > innerHeight / 2 ? 'start' : 'nearest' });
  }, [cursor]);
  return {
    index: Math.max(
      0,
      items.findIndex(({ id }) => id === cursor?.item.id),
    ),
    point: (item: Item) => setCursor({ item, moved: false }),
    go: (item: Item | undefined) => item && setCursor({ item, moved: true }),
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
  const { shown, more } = useCards(items, cursor.index);
  const [isUnfolded, setUnfolded] = useState(false);
  const { folded, titles } = useFolding(items, isUnfolded);
  const [ticked, setTicked] = useState<ReadonlySet<string>>(new Set());
  const settlesAt = useRef(0);
  const [asked, setAsked] = useState<Choice>();
  const open = mayDecide ? items.filter((item) => stateOf(item) === 'open') : [];
  // A team that dislikes its own server's change has only to change it back.
  const mayReject = !decisions.server.reviewedByTeam;
  const selected = open.filter((item) => ticked.has(item.id));
  const tick = (chosen: readonly Item[]) => setTicked(new Set(chosen.map(({ id }) => id)));
  const current = open.find((item) => item === items[cursor.index]);

  /** Only a decision by key moves the page, so no other button comes to lie under the pointer. */
  function moveOn({ items: decided, byKey }: Choice) {
    setAsked(undefined);
    settlesAt.current = performance.now() + SETTLING_MS;
    const done = new Set(decided.map(({ id }) => id));
    const left = open.filter(({ id }) => !done.has(id));
    const later = new Set(items.slice(cursor.index));
    const next = left.find((item) => later.has(item)) ?? left[0];
    if (next === undefined) scrollTo(0, 0);
    else if (byKey) cursor.go(next);
    else cardOf(decided[0])?.focus({ preventScroll: true });
  }

  const approveAtOnce = useAction((choice: Choice) => decisions.approve(choice.items), {
    success: (said) => said,
    onDone: (_, choice) => moveOn(choice),
  });

  const ask = (action: Asked['action'], chosen: readonly Item[], byKey = false) =>
    setAsked({ action, items: chosen, byKey });

  /** An approval cannot be taken back, so only one of low risk that is in sight goes unasked. */
  function decide(action: Asked['action'], item: Item, byKey = false) {
    if (approveAtOnce.isPending) return;
    const leansOn = folded.get(item)?.leansOn;
    const isLight =
      item.risk !== 'high' && stateOf(item) === 'open' && isInSight({ item, leansOn });
    if (action === 'approve' && isLight) approveAtOnce.mutate({ action, items: [item], byKey });
    else ask(action, [item], byKey);
  }

  const act = useSteady((action, item) => {
    if (action === 'point') cursor.point(item);
    else if (action !== 'select') decide(action, item);
    else tick(toggled(selected, item));
  });

  function decideByKey(action: Asked['action']) {
    if (approveAtOnce.isPending || performance.now() < settlesAt.current) {
      settlesAt.current = performance.now() + SETTLING_MS;
      toast('That key came right after a decision, so it did nothing.');
    } else if (selected.length > 0) ask(action, selected, true);
    else if (current) decide(action, current, true);
    else if (mayDecide) toast('That card is not open, so the key did nothing.');
  }

  function step(by: number) {
    settlesAt.current = 0;
    cursor.go(items[cursor.index + by]);
  }

  const toggleAll = () => tick(selected.length === open.length ? [] : open);
  const once = (action: () => void) => (event: KeyboardEvent) => event.repeat || action();
  useShortcuts({
    j: () => step(1),
    k: () => step(-1),
    x: once(() => current && act('select', current)),
    '*': once(toggleAll),
    Escape: () => tick([]),
    a: once(() => decideByKey('approve')),
    r: once(() => mayReject && decideByKey('reject')),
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
          <>
            {filters}
            <label className="row nowrap">
              <input
                type="checkbox"
                checked={isUnfolded}
                onChange={() => setUnfolded(!isUnfolded)}
              />
              Unfold all
            </label>
          </>
        ) : (
          <>
            <strong>{number(selected.length)} selected</strong>
            <span className="push" />
            {mayReject && <Button onClick={() => ask('reject', selected)}>Reject selected</Button>}
            <Button variant="primary" icon={Check} onClick={() => ask('approve', selected)}>
              Approve selected
            </Button>
          </>
        )}
      </div>
      {items.length === 0 && <Empty card icon={SearchX} title="No change has this risk" />}
      <ItemTitles value={titles}>
        {shown.map((item, index) => (
          <ItemCard
            key={item.id}
            item={item}
            folded={folded.get(item)}
            state={stateOf(item)}
            progress={decisions.progress}
            current={index === cursor.index}
            selected={ticked.has(item.id)}
            fresh={item.capabilities.some((each) => fresh.has(keyOf(each)))}
            mayDecide={mayDecide}
            mayReject={mayReject}
            act={act}
          />
        ))}
      </ItemTitles>
      {more}
      {asked && (
        <DecisionDialog
          {...asked}
          decisions={decisions}
          onDone={() => moveOn(asked)}
          onClose={() => setAsked(undefined)}
        />
      )}
    </div>
  );
}
