import { use, useState, type ReactNode } from 'react';
import { Button } from '../ui/button.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Confirm, Dialog } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Loaded } from '../ui/states.js';
import { itemOfChange, type Item } from './items.js';
import { DecisionsContext, useChanges, useShown, type Decisions } from './use-decisions.js';
import { rejectedIn, Rejections } from './verdicts.js';

interface OverrideProps {
  readonly item: Item;
  /** Draws the edits of one capability. */
  readonly show: (whole: Item) => ReactNode;
}

/** A card may hold only some of a capability's edits, so the dialog shows all of them. */
function Overriding({ item, show, decisions }: OverrideProps & { decisions: Decisions }) {
  const [shown, asking] = useShown(decisions);
  const changes = useChanges(decisions.server, decisions.revision);
  const rejected = rejectedIn([item], shown);
  const keys = new Set(rejected.map(keyOf));
  return (
    <Loaded query={changes}>
      {({ items }) => (
        <Confirm
          label="Override and approve"
          variant="danger"
          action={() => asking(decisions.override(item, shown))}
          success={String}
        >
          <Notice tone="warn">
            <Rejections of={rejected} named />
          </Notice>
          <p>This approves every edit below. The audit log records it as your override.</p>
          {items
            .filter((change) => keys.has(keyOf(change)))
            .map((change) => (
              <div key={keyOf(change)} className="card">
                <h3 className="change-header">
                  <CapabilityName kind={change.kind} name={change.name} />
                </h3>
                {show(itemOfChange(change))}
              </div>
            ))}
        </Confirm>
      )}
    </Loaded>
  );
}

/** The only way to approve what is rejected. No key does it. */
export function Override(props: OverrideProps) {
  const decisions = use(DecisionsContext);
  const [open, setOpen] = useState(false);
  if (decisions === undefined || decisions.server.reviewedByTeam) return null;
  return (
    <>
      {rejectedIn([props.item], decisions.progress).length > 0 && (
        <Button compact aria-haspopup="dialog" onClick={() => setOpen(true)}>
          Override the rejection
        </Button>
      )}
      {open && (
        <Dialog wide title="Override the rejection?" onClose={() => setOpen(false)}>
          <Overriding {...props} decisions={decisions} />
        </Dialog>
      )}
    </>
  );
}
