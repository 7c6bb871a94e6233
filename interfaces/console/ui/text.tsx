import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { visibleParts } from '../../../domain/review/visible.js';
import { classes, dateTime, fromNow } from './format.js';

/** Shows each unseen character of `text` as a label. Unlike `Text`, it does not isolate it. */
export const Visible = ({ text }: { text: string }) =>
  visibleParts(text).map((part, index) =>
    part.label === undefined ? (
      part.text
    ) : (
      <span key={index} className="unseen" title="A character that does not show">
        {part.label}
      </span>
    ),
  );

interface TextProps {
  readonly children: string;
  readonly mono?: boolean;
  /** Keeps line breaks and runs of spaces. */
  readonly lines?: boolean;
}

/**
 * Text from a server or a person. Its invisible characters are shown, and its direction cannot
 * reorder what stands around it. In an attribute or an `option`, use `makeVisible` instead.
 */
export const Text = ({ children, mono, lines }: TextProps) => (
  <bdi className={classes('untrusted', mono && 'mono', lines && 'lines')}>
    <Visible text={children} />
  </bdi>
);

/** How long ago or, with `exact`, the date and time. The other is its tooltip. */
export const Time = ({ at, exact }: { at: string; exact?: boolean }) => (
  <time className="nowrap" dateTime={at} title={exact ? at : dateTime(at)}>
    {exact ? dateTime(at) : fromNow(at)}
  </time>
);

/** The title of a row, which leads to its page. `slug` stands under it. */
export const TitleLink = ({ href, name, slug }: { href: string; name: string; slug?: string }) => (
  <>
    <Link className="title-link" href={href}>
      <Text>{name}</Text>
    </Link>
    {slug && <div className="mono muted">{slug}</div>}
  </>
);

/** The title of a row, which opens a dialog. */
export const TitleButton = (props: { onClick: () => void; children: ReactNode }) => (
  <button type="button" className="title-link" aria-haspopup="dialog" {...props} />
);
