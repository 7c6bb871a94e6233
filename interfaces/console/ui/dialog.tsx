import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import { use, useId, useRef, useState, type PropsWithChildren, type ReactNode } from 'react';
import type { ActionOptions } from '../api.js';
import { ConnectionNotice } from '../live/notice.js';
import { Button, IconButton, type ButtonProps } from './button.js';
import { CodeBlock } from './code.js';
import { useDiscarding } from './discard.js';
import { CloseContext, Form, useForm } from './form.js';
import { classes } from './format.js';
import { Notice } from './notice.js';
import { Text, TitleButton } from './text.js';
import { DialogIdContext } from './unsaved.js';

interface Frame {
  readonly title: string;
  readonly wide?: boolean;
}

/** A dialog is open while it is rendered. Closing it asks first if it holds unsaved edits. */
export function Dialog(props: Frame & { onClose: () => void; children: ReactNode }) {
  const { title, wide, onClose, children } = props;
  const id = useId();
  const { attempt, question } = useDiscarding(onClose, id);
  function dismiss(_: boolean, { event }: Base.Root.ChangeEventDetails) {
    // The Escape that raises the question must not answer it too.
    event.preventDefault();
    attempt();
  }
  const popup = useRef<HTMLDivElement>(null);
  // A long dialog opens at its start. The focus on its first button would scroll past its text.
  const start = () =>
    popup.current && popup.current.scrollHeight > popup.current.clientHeight ? popup.current : null;
  return (
    <Base.Root open disablePointerDismissal onOpenChange={dismiss}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup
          ref={popup}
          initialFocus={start}
          className={classes('stack dialog', wide && 'wide')}
        >
          <Base.Title>
            <Text>{title}</Text>
          </Base.Title>
          <ConnectionNotice />
          <DialogIdContext value={id}>
            <CloseContext value={attempt}>{children}</CloseContext>
          </DialogIdContext>
          <IconButton className="dialog-close" icon={X} label="Close" onClick={attempt} />
        </Base.Popup>
      </Base.Portal>
      {question}
    </Base.Root>
  );
}

interface Opener extends Frame, Pick<ButtonProps, 'variant' | 'icon' | 'disabled'> {
  readonly label: string;
}

/** A button that opens a dialog, whose content starts afresh each time. */
export function DialogButton(props: Opener & { children: ReactNode }) {
  const { label, title, wide, children, ...look } = props;
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button {...look} aria-haspopup="dialog" onClick={() => setOpen(true)}>
        {label}
      </Button>
      {open && (
        <Dialog title={title} wide={wide} onClose={() => setOpen(false)}>
          {children}
        </Dialog>
      )}
    </>
  );
}

interface Confirmation<Result> extends Pick<ActionOptions<Result, object>, 'success' | 'onDone'> {
  readonly label: string;
  /** With the variant `danger`, the confirming button is red. */
  readonly variant?: ButtonProps['variant'];
  readonly action: () => Promise<Result>;
  /** What will happen. */
  readonly children: ReactNode;
}

/** The content of a dialog that asks before it acts, and shows a refusal in place. */
export function Confirm<Result>(props: Confirmation<Result>) {
  const { label, variant, action, success, onDone, children } = props;
  const form = useForm({ initial: {}, submit: action, success, onDone });
  const submitVariant = variant === 'danger' ? 'destructive' : 'primary';
  return (
    <Form form={form} submitLabel={label} submitVariant={submitVariant}>
      <div className="stack tight">{children}</div>
    </Form>
  );
}

/** A button that asks before it acts. */
export function ConfirmButton<Result>(props: Opener & Confirmation<Result>) {
  const { action, success, onDone, children, ...opener } = props;
  return (
    <DialogButton {...opener}>
      <Confirm {...props} />
    </DialogButton>
  );
}

/** The title of a row, which opens a dialog. `children` is rendered only while that is open. */
export function DialogLink(props: { label: ReactNode; title: string; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <TitleButton onClick={() => setOpen(true)}>{props.label}</TitleButton>
      {open && (
        <Dialog wide title={props.title} onClose={() => setOpen(false)}>
          {props.children}
        </Dialog>
      )}
    </>
  );
}

type SecretShownProps = PropsWithChildren<{ secret: string; label: string }>;

/** The button that had the focus has gone with the form. */
const focus = (button: HTMLButtonElement | null) => button?.focus();

/** What a dialog shows in place of its form, once the form has made a secret. */
export const SecretShown = ({ secret, label, children }: SecretShownProps) => (
  <div className="stack">
    <div className="stack tight">
      <Notice tone="warn">Copy this {label} now. It is never shown again.</Notice>
      <CodeBlock text={secret} label={label} />
    </div>
    {children}
    <div className="row form-actions">
      <Button variant="primary" ref={focus} onClick={use(CloseContext)}>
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

function Issue({ label, noun, issue, children }: Issuing) {
  const form = useForm({ initial: {}, submit: issue, staysOpen: true });
  return form.result ? (
    <SecretShown secret={form.result.secret} label={noun}>
      {form.result.note && <p className="muted">{form.result.note}</p>}
    </SecretShown>
  ) : (
    <Form form={form} submitLabel={label}>
      <p>{children}</p>
    </Form>
  );
}

/** A button that asks first, and then shows the secret that it made. */
export const SecretButton = ({ title, ...issuing }: Issuing & { title: string }) => (
  <DialogButton label={issuing.label} title={title}>
    <Issue {...issuing} />
  </DialogButton>
);
