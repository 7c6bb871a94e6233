import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'wouter';
import { useAction, type ActionOptions } from '../api.js';
import { classes } from './format.js';

interface Look {
  /** `danger` opens a confirmation, whose own button is `destructive`. */
  readonly variant?: 'primary' | 'ghost' | 'danger' | 'destructive';
  readonly compact?: boolean;
  readonly icon?: LucideIcon;
}

export type ButtonProps = Look & ComponentProps<'button'> & { readonly busy?: boolean };

/** A `busy` button ignores presses, and says so. The `disabled` attribute would drop the focus. */
export function Button({ variant, compact, icon: Icon, busy, children, ...rest }: ButtonProps) {
  return (
    <button
      type="button"
      {...rest}
      className={classes('button', variant, compact && 'compact', rest.className)}
      aria-busy={busy}
      aria-disabled={busy}
      onClick={busy ? (event) => event.preventDefault() : rest.onClick}
    >
      {busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
}

type ActionButtonProps<Result> = Omit<ButtonProps, 'onError'> &
  ActionOptions<Result, void> & { readonly action: () => Promise<Result> };

/** A button that acts without asking, and is busy until the action is done. */
export function ActionButton<Result>(props: ActionButtonProps<Result>) {
  const { action, success, onDone, onError, readOnly, ...button } = props;
  const { isPending, mutate } = useAction(action, { success, onDone, onError, readOnly });
  return <Button {...button} busy={isPending} onClick={() => mutate()} />;
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  const className = classes('icon', rest.className);
  return (
    <Button variant="ghost" aria-label={label} title={label} {...rest} className={className} />
  );
}

interface LinkProps extends Look {
  readonly href: string;
  /** The browser follows the link, as for a download or a page that is not the console's. */
  readonly native?: boolean;
  readonly children: ReactNode;
}

export function LinkButton({ variant, compact, icon: Icon, href, native, children }: LinkProps) {
  const Anchor = native ? 'a' : Link;
  return (
    <Anchor href={href} className={classes('button', variant, compact && 'compact')}>
      {Icon && <Icon />}
      {children}
    </Anchor>
  );
}
