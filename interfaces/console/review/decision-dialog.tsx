import type { ReactNode } from 'react';
import { Warnings } from '../diff/edit-view.js';
import { Confirm, Dialog } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { waitingIn, type Item } from './items.js';
import type { Decisions } from './use-decisions.js';

const REASONS_SHOWN = 8;

interface RejectFormProps {
  /** Rejects, and resolves to a sentence for the toast. */
  readonly reject: (note: string) => Promise<string>;
  readonly onDone?: () => void;
  readonly children: ReactNode;
}

export function RejectForm({ reject, onDone, children }: RejectFormProps) {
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
    </Form>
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

export function DecisionDialog({ action, items, decisions, onDone, onClose }: DecisionDialogProps) {
  const changes = plural(items.length, 'change');
  const touched = capabilityCount(waitingIn(items, decisions.progress).length);
  if (action === 'reject') {
    return (
      <Dialog title={`Reject ${changes}?`} onClose={onClose}>
        <RejectForm reject={(note) => decisions.reject(items, note)} onDone={onDone}>
          This keeps {touched} out of the catalog, and tells the team why.
        </RejectForm>
      </Dialog>
    );
  }
  const risky = items.filter(({ risk }) => risk === 'high');
  const reasons = new Set(risky.flatMap(({ edits }) => edits.flatMap((edit) => edit.reasons)));
  return (
    <Dialog title={`Approve ${changes}?`} onClose={onClose}>
      <Confirm
        label="Approve"
        action={() => decisions.approve(items)}
        success={(said) => said}
        onDone={onDone}
      >
        <p>
          This covers {touched}. Models are shown each one as soon as all of its edits are approved.
        </p>
        {risky.length > 0 && (
          <Notice tone="warn" title={`It includes ${plural(risky.length, 'high-risk change')}`}>
            <Warnings reasons={[...reasons].slice(0, REASONS_SHOWN)} findings={[]} />
          </Notice>
        )}
      </Confirm>
    </Dialog>
  );
}
