import { CircleAlert, Inbox, SearchX, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api.js';
import { Button, LinkButton } from './button.js';
import type { Tone } from './notice.js';
import { Card } from './page.js';
import { Text } from './text.js';

export const Loading = () => (
  <div className="loading" role="status">
    <span className="visually-hidden">Loading</span>
    <i />
    <i />
    <i />
  </div>
);

interface EmptyProps {
  /** Draws a card around it. */
  readonly card?: boolean;
  readonly icon?: LucideIcon;
  readonly tone?: Tone;
  readonly title: string;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Empty(props: EmptyProps) {
  const { card, icon: Icon = Inbox, tone = 'neutral', title, actions, children } = props;
  const state = (
    <div className="state" role={tone === 'bad' ? 'alert' : undefined}>
      <span className="state-icon" data-tone={tone}>
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p>{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
  return card ? <Card flush>{state}</Card> : state;
}

export const NotFound = () => (
  <Empty
    icon={SearchX}
    title="Nothing here"
    actions={<LinkButton href="/">Go to the start</LinkButton>}
  >
    This page does not exist, or is not yours to see.
  </Empty>
);

interface Reading {
  readonly error: Error | null;
  readonly refetch: () => unknown;
}

export function ErrorState({ query: { error, refetch } }: { query: Reading }) {
  const refusal = error instanceof ApiError ? error : undefined;
  if (refusal?.status === 404) return <NotFound />;
  const retry = <Button onClick={() => void refetch()}>Try again</Button>;
  const requestId = refusal?.problem.requestId;
  return (
    <Empty icon={CircleAlert} tone="bad" title="This could not be shown" actions={retry}>
      <Text>{error?.message ?? ''}</Text>
      {requestId && <span className="small truncate">Request {requestId}</span>}
    </Empty>
  );
}

export type Loadable<T> = Reading & { readonly data: T | undefined };

interface LoadedProps<T> {
  readonly query: Loadable<T>;
  readonly children: (data: T) => ReactNode;
}

/** A query's loading and error states, or what `children` makes of its answer. */
export function Loaded<T>({ query, children }: LoadedProps<T>) {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState query={query} /> : <Loading />;
}
