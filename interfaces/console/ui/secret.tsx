import type { ReactNode } from 'react';
import { Button } from './button.js';
import { CodeBlock } from './code.js';
import { DialogButton } from './dialog.js';
import { Form, useForm } from './form.js';
import { Notice } from './notice.js';

interface SecretShownProps {
  readonly secret: string;
  readonly label: string;
  readonly close: () => void;
  readonly children?: ReactNode;
}

/** The button that had the focus has gone with the form. */
const focus = (button: HTMLButtonElement | null) => button?.focus();

/** What a dialog shows in place of its form, once that has made a secret. */
export const SecretShown = ({ secret, label, close, children }: SecretShownProps) => (
  <div className="stack">
    <div className="stack tight">
      <Notice tone="warn">Copy this {label} now. It is never shown again.</Notice>
      <CodeBlock text={secret} label={label} />
    </div>
    {children}
    <div className="form-actions">
      <Button variant="primary" ref={focus} onClick={close}>
        Done
      </Button>
    </div>
  </div>
);

interface Issuing {
  readonly label: string;
  readonly noun: string;
  readonly issue: () => Promise<{ secret: string; note?: string }>;
  /** What will happen. */
  readonly children: ReactNode;
}

function Issue({ label, noun, issue, children, close }: Issuing & { close: () => void }) {
  const form = useForm({ initial: {}, submit: issue });
  return form.result ? (
    <SecretShown secret={form.result.secret} label={noun} close={close}>
      {form.result.note && <p className="muted">{form.result.note}</p>}
    </SecretShown>
  ) : (
    <Form form={form} submitLabel={label} onCancel={close}>
      <p>{children}</p>
    </Form>
  );
}

/** A button that asks first, and then shows the secret that it made. */
export const SecretButton = ({ title, ...issuing }: Issuing & { title: string }) => (
  <DialogButton label={issuing.label} title={title}>
    {(close) => <Issue {...issuing} close={close} />}
  </DialogButton>
);
