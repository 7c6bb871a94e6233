import { useSyncExternalStore, type ElementType, type ReactNode } from 'react';
import { Link } from 'wouter';
import { readableParts } from '../../../domain/review/visible.js';
import { ticking } from '../store.js';
import { classes, dateTime, fromNow } from './format.js';

/** Shows each unseen character and long gap as a label. Unlike `Text`, it does not isolate it. */
export const Visible = ({ text }: { text: string }) =>
  readableParts(text).map((part, index) =>
    part.label === undefined ? (
      part.text
    ) : (
      <span key={index} className="unseen" title="This stands for text that does not show">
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

type TextInProps = Omit<TextProps, 'children'> & {
  as: ElementType;
  className?: string;
  text: string;
};

/** A `Text` that is the only content of an element, such as a heading. */
export const TextIn = ({ as: Element, className, text, ...look }: TextInProps) => (
  <Element className={className}>
    <Text {...look}>{text}</Text>
  </Element>
);

const FromNow = ({ at }: { at: string }) => useSyncExternalStore(ticking, () => fromNow(at));

/** Says how long ago or, with `exact`, when. The tooltip gives the time in another form. */
export const Time = ({ at, exact, muted }: { at: string; exact?: boolean; muted?: boolean }) => (
  <time
    className={classes('nowrap', muted && 'muted')}
    dateTime={at}
    title={exact ? at : dateTime(at)}
  >
    {exact ? dateTime(at) : <FromNow at={at} />}
  </time>
);

interface RowTitleProps {
  readonly name: string;
  /** The row's own page, if it has one. */
  readonly href?: string;
  readonly badge?: ReactNode;
  /** A quieter line under the name. */
  readonly detail?: ReactNode;
  /** A line of untrusted text under the name, in the font for code, as for a slug. */
  readonly code?: string;
}

/** The cell that names a row. */
export function RowTitle({ name, href, badge, detail, code }: RowTitleProps) {
  const text = <Text>{name}</Text>;
  const title = href ? (
    <Link className="title-link" href={href}>
      {text}
    </Link>
  ) : (
    <strong>{text}</strong>
  );
  return (
    <>
      {badge ? (
        <span className="row">
          {title}
          {badge}
        </span>
      ) : (
        title
      )}
      {detail && <div className="muted">{detail}</div>}
      {code && <TextIn as="div" className="muted clamp" mono text={code} />}
    </>
  );
}

/** The title of a row, which opens a dialog. */
export const TitleButton = (props: { onClick: () => void; children: ReactNode }) => (
  <button type="button" className="title-link" aria-haspopup="dialog" {...props} />
);
