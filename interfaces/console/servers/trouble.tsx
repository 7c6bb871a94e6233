import type { ReactNode } from 'react';
import type { Server } from '../api.js';
import { Status } from '../ui/badge.js';
import { dateTime, fromNow } from '../ui/format.js';
import { Notice, type Tone } from '../ui/notice.js';

type Trouble = NonNullable<Server['trouble']>;

/** With these, calls may still work. */
const MILD: readonly Trouble['code'][] = ['reader_lapsed', 'reading_failed'];

export const toneOf = ({ code }: Trouble): Tone => (MILD.includes(code) ? 'warn' : 'bad');

/** The mark of a server's trouble, for a row of a list. */
export const TroubleStatus = ({ trouble }: { trouble: Trouble }) => (
  <Status tone={toneOf(trouble)} title={`${trouble.message} ${trouble.remedy}`}>
    {trouble.label}{' '}
    {trouble.since && <span className="muted small">since {fromNow(trouble.since)}</span>}
  </Status>
);

interface TroubleNoticeProps {
  readonly trouble: Trouble;
  readonly actions?: ReactNode;
  /** Details that only the server's team is given. */
  readonly children?: ReactNode;
}

export function TroubleNotice({ trouble, actions, children }: TroubleNoticeProps) {
  const { label, since, message, remedy } = trouble;
  const title = since ? `${label} since ${dateTime(since)}` : label;
  return (
    <Notice tone={toneOf(trouble)} title={title} actions={actions}>
      {message} {children} {remedy}
    </Notice>
  );
}
