import { CircleAlert, Inbox, Lock, SearchX, type LucideIcon } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, useState, type ReactNode } from 'react';
import { useLocation } from 'wouter';
import { ApiError, hasCode, hasStatus, type Pages } from '../api.js';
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
  /** Draws a card around the message. */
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
    <div className="stack state" role={tone === 'bad' ? 'alert' : undefined}>
      <span className="emblem state-icon" data-tone={tone}>
        <Icon />
      </span>
      <strong>{title}</strong>
      {children && <p className="muted">{children}</p>}
      {actions && <div className="row">{actions}</div>}
    </div>
  );
  return card ? <Card flush>{state}</Card> : state;
}

const toStart = <LinkButton href="/">Go to the start</LinkButton>;

export const NotFound = () => (
  <Empty icon={SearchX} title="Nothing here" actions={toStart}>
    This page does not exist, or is not yours to see.
  </Empty>
);

/** Stands in for what the person had open when they lost the right to it. */
const Lost = () => (
  <Empty icon={Lock} tone="bad" title="You may no longer see this" actions={toStart}>
    Your access changed while this page was open.
  </Empty>
);

/** What to show at an address that has no page. `isOffered` says whether it has one now. */
export function useNoPage(isOffered: boolean) {
  const [location] = useLocation();
  const [offeredAt, setOfferedAt] = useState<string>();
  const now = isOffered || offeredAt === location ? location : undefined;
  if (now !== offeredAt) setOfferedAt(now);
  return offeredAt === location ? <Lost /> : <NotFound />;
}

/** The API does not tell what was deleted from what is no longer the caller's to see. */
function Gone({ error }: { error: Error | null }) {
  if (hasStatus(error, 403)) return <Lost />;
  const isReplaced = hasCode(error, 'slug_reused');
  const successor = <Button onClick={() => location.reload()}>Open the new one</Button>;
  const actions = isReplaced ? successor : toStart;
  return (
    <Empty icon={SearchX} tone="bad" title="This is no longer here" actions={actions}>
      {isReplaced ? error?.message : 'It has been deleted, or you may no longer see it.'}
    </Empty>
  );
}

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
  const { data, error } = query;
  if (data === undefined) return error ? <ErrorState query={query} /> : <Loading />;
  return hasStatus(error, 404) || hasStatus(error, 403) ? <Gone error={error} /> : children(data);
}

const AT_ONCE = 100;

/** A button that also asks for more when scrolled into view. `shown` counts the items so far. */
function More({ shown, busy, onMore }: { shown: number; busy?: boolean; onMore: () => void }) {
  const element = useRef<HTMLDivElement>(null);
  const more = useEffectEvent(() => !busy && onMore());
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => seen.at(-1)?.isIntersecting && more(), {
      rootMargin: '400px',
    });
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [shown]);
  return (
    <div className="row more" ref={element}>
      <Button variant="ghost" compact busy={busy} onClick={onMore}>
        Show more
      </Button>
    </div>
  );
}

/** The foot of a list from `usePages`. */
export function MorePages<Item>({ pages }: { pages: Pages<Item> }) {
  if (pages.isFetchNextPageError) {
    return <ErrorState query={{ error: pages.error, refetch: pages.fetchNextPage }} />;
  }
  if (!pages.hasNextPage) return null;
  const onMore = () => void pages.fetchNextPage();
  return <More shown={pages.data?.length ?? 0} busy={pages.isFetchingNextPage} onMore={onMore} />;
}

/** Draws a long list in parts: `shown`, which includes the index `reach`, and then `more`. */
export function useGradually<Item>(items: readonly Item[], step = AT_ONCE, reach = 0) {
  const [asked, setAsked] = useState(step);
  const limit = Math.max(asked, reach + 1);
  const more = items.length > limit && <More shown={limit} onMore={() => setAsked(limit + step)} />;
  return { shown: items.slice(0, limit), more };
}
