import { Check, Layers, X } from 'lucide-react';
import { memo } from 'react';
import { isWithin } from '../../../domain/review/differences.js';
import type { FoldedEdit } from '../../../domain/review/folding.js';
import { makeVisible } from '../../../domain/review/visible.js';
import type { PendingCapability } from '../api.js';
import { Edits, RiskBadge, Warnings } from '../diff/edit-view.js';
import { Definition } from '../diff/tree.js';
import { Provenance } from '../releases/notices.js';
import { Badge, type Looks } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Text, TextIn } from '../ui/text.js';
import { rejectionIn, type Item, type ItemState, type Progress } from './items.js';
import { Override } from './override.js';
import type { Folded } from './use-folding.js';
import { cardId, EndOf } from './sight.js';
import { Undo, Verdicts } from './verdicts.js';

/** A header with a longer title scrolls with its card, or it would cover the text. */
const MAX_STICKY_TITLE = 120;

const STATES: Looks<Exclude<ItemState, 'open'>> = {
  approved: { label: 'Approved', tone: 'good' },
  accepted: { label: 'Accepted, with other edits to go', tone: 'good' },
  partly: { label: 'Approved, but for the rejected', tone: 'good' },
  rejected: { label: 'Rejected', tone: 'bad' },
  outdated: { label: 'Changed again', tone: 'warn' },
};

export type Act = (action: 'point' | 'select' | 'approve' | 'reject', item: Item) => void;

interface ItemCardProps {
  readonly item: Item;
  readonly folded: Folded | undefined;
  readonly state: ItemState;
  readonly progress: Progress;
  readonly current: boolean;
  readonly selected: boolean;
  /** The item arrived after the reviewer began. */
  readonly fresh: boolean;
  readonly mayDecide: boolean;
  readonly mayReject: boolean;
  readonly act: Act;
}

const Flags = ({ status, unstable, timesChanged }: PendingCapability) => (
  <>
    {status === 'new' && <Badge>New</Badge>}
    {unstable && <Badge tone="warn">Unstable: changed {timesChanged} times</Badge>}
  </>
);

function Sharers({ capabilities, progress }: Pick<Item, 'capabilities'> & { progress: Progress }) {
  return (
    <ul className="row sharers plain-list" aria-label="Capabilities with this edit">
      {capabilities.map((capability) => (
        <li key={keyOf(capability)}>
          <Text mono>{capability.name}</Text>
          {progress.approved.has(keyOf(capability)) ? (
            <Check role="img" aria-label="approved" className="toned" data-tone="good" />
          ) : (
            rejectionIn(capability, progress) && (
              <X role="img" aria-label="rejected" className="toned" data-tone="bad" />
            )
          )}
          {capability.unstable && (
            <span className="toned" data-tone="warn">
              unstable
            </span>
          )}
        </li>
      ))}
      <li className="shown-as">
        Shown as in <Text mono>{capabilities[0]?.name ?? ''}</Text>
      </li>
    </ul>
  );
}

/** What a capability holds besides its edits, with the findings there. */
function Rest({ item: { whole, edits, findings } }: { item: Item }) {
  if (whole === undefined) return null;
  const elsewhere = findings.filter(({ path }) => !edits.some((edit) => isWithin(path, edit.path)));
  const unlisted = whole.findingCount - findings.length;
  const reasons = unlisted > 0 ? [`Has ${plural(unlisted, 'more finding')}, not marked`] : [];
  const isAllShown = edits.some(({ path }) => path === '');
  if (isAllShown && unlisted === 0) return null;
  return (
    <div className="stack edit">
      <Warnings reasons={reasons} findings={elsewhere} />
      {!isAllShown && (
        <details>
          <summary className="muted">The whole definition, with what did not change</summary>
          <Definition value={whole.definition} findings={findings} />
        </details>
      )}
    </div>
  );
}

function Remarks({ item }: { item: Item }) {
  const remarks = item.capabilities.map(({ invalid }) => invalid && `Never served: ${invalid}`);
  return [...new Set(remarks)].map(
    (remark) =>
      remark && <TextIn key={remark} as="p" className="remark muted" lines text={remark} />,
  );
}

export const ItemBody = memo(({ item, folds }: { item: Item; folds?: readonly FoldedEdit[] }) => (
  <>
    <Edits edits={item.edits} findings={item.findings} folds={folds} />
    <Rest item={item} />
  </>
));

/** A card keeps its size when it is decided, so that a decision moves no other card. */
export const ItemCard = memo((props: ItemCardProps) => {
  const { item, folded, state, progress, current, selected, fresh, mayDecide, mayReject, act } =
    props;
  const { capabilities, edits } = item;
  const only = capabilities.length === 1 ? capabilities[0] : undefined;
  const shared = `${edits.length === 1 ? 'One edit' : `${edits.length} edits`} shared by ${capabilityCount(capabilities.length)}`;
  const title = only ? makeVisible(only.name) : shared;
  const deciding = mayDecide && state === 'open';
  return (
    <article
      id={cardId(item)}
      className="card item"
      aria-label={title}
      aria-current={current}
      data-state={state}
      tabIndex={-1}
      onFocus={() => act('point', item)}
    >
      <div className="row change-header" data-sticky={title.length <= MAX_STICKY_TITLE}>
        {deciding && (
          <input
            type="checkbox"
            aria-label={`Select ${title}`}
            checked={selected}
            onChange={() => act('select', item)}
          />
        )}
        <RiskBadge risk={item.risk} />
        <h3>
          {only ? (
            <CapabilityName kind={only.kind} name={only.name} />
          ) : (
            <span className="capability-name">
              <Layers />
              {shared}
            </span>
          )}
        </h3>
        {only && <Flags {...only} />}
        {fresh && <Badge tone="warn">Since you began</Badge>}
        <div className="row push">
          {state !== 'open' && <Badge tone={STATES[state].tone}>{STATES[state].label}</Badge>}
          <Override item={item} show={(whole) => <ItemBody item={whole} />} />
          {state === 'accepted' && <Undo item={item} />}
          {deciding && (
            <>
              {mayReject && (
                <Button compact variant="ghost" onClick={() => act('reject', item)}>
                  Reject
                </Button>
              )}
              <Button compact icon={Check} onClick={() => act('approve', item)}>
                Approve
              </Button>
            </>
          )}
        </div>
      </div>
      <Verdicts item={item} progress={progress} />
      <Remarks item={item} />
      <Provenance capabilities={capabilities} />
      {!only && <Sharers capabilities={capabilities} progress={progress} />}
      <ItemBody item={item} folds={folded?.edits} />
      <EndOf item={item} leansOn={folded?.leansOn} />
    </article>
  );
});
