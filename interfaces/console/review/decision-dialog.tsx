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
import { noteOn, waitingIn, type Item } from './items.js';
import { hasBeenOnScreen } from './sight.js';
import type { Decisions } from './use-decisions.js';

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
function Covered({ items, capabilities }: CoveredProps) {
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
function Cautions({ items }: { items: readonly Item[] }) {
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

/** All that the approval of a whole server adds to what was approved before. */
export function Included({ items }: { items: readonly Item[] }) {
  const isIn = ({ rejectionNote }: PendingCapability) => rejectionNote === undefined;
  const included = items.filter(({ capabilities }) => capabilities.some(isIn));
  const all = included.flatMap(({ capabilities }) => capabilities.filter(isIn));
  const capabilities = [...new Map(all.map((each) => [keyOf(each), each])).values()];
  return (
    <>
      <Cautions items={included} />
      <Covered items={included} capabilities={capabilities} />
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
  const { progress } = decisions;
  const changes = plural(items.length, 'change');
  const waiting = waitingIn(items, progress);
  const undecided = waiting.filter((each) => noteOn(each, progress) === undefined);
  // An approval of edits leaves out what was rejected.
  const capabilities = action === 'reject' || items[0]?.whole ? waiting : undecided;
  const touched = capabilityCount(capabilities.length);
  const covered = <Covered items={items} capabilities={capabilities} />;
  const only = items.length === 1 ? items[0] : undefined;
  if (action === 'reject') {
    return (
      <Dialog title={`Reject ${changes}?`} onClose={onClose}>
        <RejectForm
          reject={(note) => decisions.reject(items, note)}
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
        action={() => decisions.approve(items)}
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
