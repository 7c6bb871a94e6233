// What has been decided on a card, and the ways to take that back.
import { Undo2 } from 'lucide-react';
import { use } from 'react';
import { useAction, type Acceptance, type PendingCapability, type Rejection } from '../api.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { Notice } from '../ui/notice.js';
import { Text, Time } from '../ui/text.js';
import { capabilitiesIn, rejectionIn, type Item, type Progress } from './items.js';
import { DecisionsContext } from './use-decisions.js';

const names = (capabilities: readonly { name: string }[]) =>
  capabilities.map(({ name }) => name).join(', ');

const By = ({ decided: { byName, at } }: { decided: Acceptance }) => (
  <>
    by <Text>{byName ?? 'somebody'}</Text>, <Time at={at} />
  </>
);

type Refused = Pick<PendingCapability, 'name'> & { readonly rejection?: Rejection | undefined };

/** Each rejection once, with who made it and, if `named`, the capabilities that it is of. */
export function Rejections({ of, named }: { of: readonly Refused[]; named: boolean }) {
  const alike = Map.groupBy(of, ({ rejection: one }) => one && `${one.by} ${one.at} ${one.note}`);
  return Array.from(alike, ([key, all]) => {
    const rejection = all[0]?.rejection;
    return (
      rejection && (
        <p key={key}>
          {named && <Text mono>{`${names(all)}: `}</Text>}
          Rejected <By decided={rejection} />.{' '}
          <Text lines>{`Note to the team: ${rejection.note}`}</Text>
        </p>
      )
    );
  });
}

export const rejectedIn = (items: readonly Item[], progress: Progress) =>
  capabilitiesIn(items)
    .map((each) => ({ ...each, rejection: rejectionIn(each, progress) }))
    .filter(({ rejection }) => rejection);

export function Verdicts({ item, progress }: { item: Item; progress: Progress }) {
  const accepted = progress.accepted[item.id];
  const rejected = rejectedIn([item], progress);
  if (!accepted && rejected.length === 0) return null;
  return (
    <div className="remark muted">
      {accepted && (
        <p>
          Accepted <By decided={accepted} />.
        </p>
      )}
      <Rejections of={rejected} named={item.capabilities.length > 1} />
    </div>
  );
}

/** Names what a decision on `items` leaves as it is, since that is decided already. */
export function LeftOut({ items, progress }: { items: readonly Item[]; progress: Progress }) {
  const approved = capabilitiesIn(items).filter((each) => progress.approved.has(keyOf(each)));
  const rejected = rejectedIn(items, progress);
  return (
    <>
      {approved.length > 0 && (
        <Notice title="Approved already, and left as it is">
          <Text mono>{names(approved)}</Text>
        </Notice>
      )}
      {rejected.length > 0 && (
        <Notice tone="warn" title="Rejected, and left out">
          <Rejections of={rejected} named />
        </Notice>
      )}
    </>
  );
}

export function Undo({ item }: { item: Item }) {
  const decisions = use(DecisionsContext);
  const undo = useAction(async () => (await decisions?.undo(item)) ?? '', { success: String });
  if (!decisions?.progress.accepted[item.id]) return null;
  return (
    <Button compact icon={Undo2} busy={undo.isPending} onClick={() => undo.mutate()}>
      Undo
    </Button>
  );
}
