import type { ReactNode } from 'react';
import { riskOf } from '../../../domain/review/risk.js';
import type { PendingCapability } from '../api.js';
import { RiskBadge, Warnings } from '../diff/edit-view.js';
import { Badge } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Confirm, Dialog } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { ItemBody } from './item-card.js';
import { undecidedIn, type Item } from './items.js';
import { Meanwhile } from './meanwhile.js';
import { hasBeenOnScreen } from './sight.js';
import { useShown, type Decisions } from './use-decisions.js';
import { LeftOut } from './verdicts.js';

interface RejectFormProps {
  /** Rejects, and resolves to a sentence for the toast. */
  readonly reject: (note: string) => Promise<string>;
  readonly onDone?: () => void;
  readonly children: ReactNode;
  /** What is rejected. It follows the note, since it can be long. */
  readonly details?: ReactNode;
}

export function RejectForm({ reject, onDone, children, details }: RejectFormProps) {
  const form = useForm({
    initial: { note: '' },
    submit: ({ note }) => reject(note),
    success: (said) => said,
    onDone,
  });
  return (
    <Form form={form} submitLabel="Reject" submitVariant="destructive">
      <p>{children}</p>
      <TextField {...form.field('note')} label="Note to the team" rows={3} autoFocus />
      {details}
    </Form>
  );
}

interface CoveredProps {
  readonly items: readonly Item[];
  /** Those of the items' capabilities that the decision is about. */
  readonly capabilities: readonly PendingCapability[];
}

/** Names every capability that a decision covers, and marks those that were not all on screen. */
export function Covered({ items, capabilities }: CoveredProps) {
  const itemsOf = Map.groupBy(
    items.flatMap((item) => item.capabilities.map((each) => ({ key: keyOf(each), item }))),
    ({ key }) => key,
  );
  return (
    <ul className="covered plain-list" aria-label="Capabilities that this decides">
      {capabilities.map((capability) => {
        const own = itemsOf.get(keyOf(capability))?.map(({ item }) => item) ?? [];
        return (
          <li key={keyOf(capability)} className="row">
            <CapabilityName kind={capability.kind} name={capability.name} />
            <span className="row push">
              {!own.every(hasBeenOnScreen) && <Badge tone="warn">Not seen yet</Badge>}
              <RiskBadge risk={riskOf(own)} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}

/** What whoever approves `items` should know first. */
export function Cautions({ items }: { items: readonly Item[] }) {
  const risky = items.filter(({ risk }) => risk === 'high');
  const reasons = new Set(risky.flatMap(({ edits }) => edits.flatMap((edit) => edit.reasons)));
  const unseen = items.filter((item) => !hasBeenOnScreen(item)).length;
  return (
    <>
      {risky.length > 0 && (
        <Notice tone="warn" title={`It includes ${plural(risky.length, 'high-risk change')}`}>
          <Warnings reasons={[...reasons]} findings={[]} />
        </Notice>
      )}
      {unseen > 0 && (
        <Notice tone="warn">
          You have not yet scrolled through {plural(unseen, 'change')} that this approves.
        </Notice>
      )}
    </>
  );
}

export interface Asked {
  readonly action: 'approve' | 'reject';
  readonly items: readonly Item[];
}

interface DecisionDialogProps extends Asked {
  readonly decisions: Decisions;
  readonly onDone: () => void;
  readonly onClose: () => void;
}

/** Asks before a decision. For a single change it shows the text too, since that may be off screen. */
export function DecisionDialog({ action, items, decisions, onDone, onClose }: DecisionDialogProps) {
  const [shown, asking] = useShown(decisions);
  const changes = plural(items.length, 'change');
  const capabilities = undecidedIn(items, shown);
  const touched = capabilityCount(capabilities.length);
  const covered = (
    <>
      <Meanwhile server={decisions.server} />
      <Covered items={items} capabilities={capabilities} />
      <LeftOut items={items} progress={shown} />
    </>
  );
  const only = items.length === 1 ? items[0] : undefined;
  if (action === 'reject') {
    return (
      <Dialog title={`Reject ${changes}?`} onClose={onClose}>
        <RejectForm
          reject={(note) => asking(decisions.reject(items, note, shown))}
          onDone={onDone}
          details={covered}
        >
          This keeps {touched} out of the catalog, and tells the team why.
        </RejectForm>
      </Dialog>
    );
  }
  return (
    <Dialog wide title={`Approve ${changes}?`} onClose={onClose}>
      <Confirm
        label="Approve"
        action={() => asking(decisions.approve(items, shown))}
        success={(said) => said}
        onDone={onDone}
      >
        <p>
          This covers {touched}. Models are shown each one as soon as all of its edits are approved.
        </p>
        {!only && <Cautions items={items} />}
        {covered}
        {only && (
          <div className="card">
            <ItemBody item={only} />
          </div>
        )}
      </Confirm>
    </Dialog>
  );
}
