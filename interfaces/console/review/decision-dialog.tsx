import type { ReactNode } from 'react';
import { riskOf } from '../../../domain/review/risk.js';
import { api, type PendingCapability, type Server } from '../api.js';
import { RiskBadge, Warnings } from '../diff/edit-view.js';
import { BlockImpactNotice } from '../servers/blocks.js';
import { Badge } from '../ui/badge.js';
import { CapabilityName, keyOf, type CapabilityRef } from '../ui/capability.js';
import { Confirm, Dialog } from '../ui/dialog.js';
import { SwitchField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { ItemBody } from './item-card.js';
import { undecidedIn, type Item } from './items.js';
import { Meanwhile } from './meanwhile.js';
import { hasBeenOnScreen } from './sight.js';
import { useShown, type Decisions } from './use-decisions.js';
import { LeftOut } from './verdicts.js';

const IMPACTS_SHOWN = 5;

interface RejectFormProps {
  /** Rejects, and resolves to a sentence for the toast. */
  readonly reject: (note: string) => Promise<string>;
  readonly onDone?: () => void;
  readonly children: ReactNode;
  /** What is rejected. It follows the note, since it can be long. */
  readonly details?: ReactNode;
  /** What it offers to block too: these capabilities, or else the whole server. */
  readonly blocking: { readonly server: Server; readonly capabilities?: readonly CapabilityRef[] };
}

export function RejectForm({ reject, onDone, children, details, blocking }: RejectFormProps) {
  const { slug } = blocking.server;
  const targets = blocking.capabilities?.map(({ kind, name }) => ({ kind, name })) ?? [undefined];
  const form = useForm({
    initial: { note: '', block: false },
    async submit({ note, block }) {
      for (const capability of block ? targets : [])
        await api.post('/servers/{slug}/blocks', { slug, body: { capability, note } });
      return (await reject(note)) + (block ? ', and blocked' : '');
    },
    success: (said) => said,
    onDone,
  });
  return (
    <Form form={form} submitLabel="Reject" submitVariant="destructive">
      <p>{children}</p>
      <TextField {...form.field('note')} label="Note to the team" rows={3} autoFocus />
      <SwitchField
        {...form.field('block')}
        label={blocking.capabilities ? 'Block too' : 'Block the whole server too'}
        hint="A block stops it by name on every gateway, its team’s own included, until it is lifted."
      />
      {form.values.block &&
        targets
          .slice(0, IMPACTS_SHOWN)
          .map((each) => (
            <BlockImpactNotice key={each ? keyOf(each) : ''} slug={slug} capability={each} />
          ))}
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
          blocking={{ server: decisions.server, capabilities }}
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
