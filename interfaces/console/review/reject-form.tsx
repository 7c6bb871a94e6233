import type { ReactNode } from 'react';
import { TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';

interface RejectFormProps {
  /** Resolves to a sentence on what it did. */
  readonly reject: (note: string) => Promise<string>;
  readonly onDone: () => void;
  readonly onCancel: () => void;
  readonly children: ReactNode;
}

export function RejectForm({ reject, onDone, onCancel, children }: RejectFormProps) {
  const form = useForm({
    initial: { note: '' },
    submit: ({ note }) => reject(note),
    success: (said) => said,
    onDone,
  });
  return (
    <Form form={form} submitLabel="Reject" submitVariant="destructive" onCancel={onCancel}>
      <p>{children}</p>
      <TextField {...form.field('note')} label="Note to the team" rows={3} autoFocus />
    </Form>
  );
}
