import { ArrowLeft, ChevronRight } from 'lucide-react';
import { Fragment, useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import { makeVisible } from '../../../domain/review/visible.js';
import { LinkButton } from './button.js';
import type { Tone } from './notice.js';
import { Text, TextIn } from './text.js';

interface PageHeaderProps {
  /** The heading, and the title of the browser's tab. */
  readonly title: string;
  readonly crumbs?: readonly { readonly href: string; readonly label: string }[];
  readonly badges?: ReactNode;
  readonly actions?: ReactNode;
  /** A line under the title. */
  readonly children?: ReactNode;
}

export function PageHeader({ title, crumbs, badges, actions, children }: PageHeaderProps) {
  useEffect(() => {
    document.title = `${makeVisible(title)} · mcp-ledger`;
  }, [title]);
  return (
    <div className="row page-header">
      <div className="page-title">
        {crumbs && (
          <nav className="row crumbs" aria-label="Breadcrumbs">
            {crumbs.map(({ href, label }) => (
              <Fragment key={href}>
                <Link href={href}>
                  <Text>{label}</Text>
                </Link>
                <ChevronRight />
              </Fragment>
            ))}
          </nav>
        )}
        <div className="row">
          <TextIn as="h1" text={title} />
          {badges}
        </div>
        {children && <div className="muted">{children}</div>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export interface CardProps {
  readonly title?: ReactNode;
  readonly description?: ReactNode;
  readonly actions?: ReactNode;
  /** A flush card has no padding, for a table or a list. */
  readonly flush?: boolean;
  readonly children: ReactNode;
}

export const Card = ({ title, description, actions, flush, children }: CardProps) => (
  <section className="card">
    {title && (
      <div className="row card-header">
        <div>
          <h2>{title}</h2>
          {description && <p className="field-hint">{description}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
    )}
    {flush ? children : <div className="card-body stack">{children}</div>}
  </section>
);

/** Labelled values. A value that is undefined or false is left out. */
export const Facts = ({ facts }: { facts: Readonly<Record<string, ReactNode>> }) => (
  <dl className="facts">
    {Object.entries(facts)
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([label, value]) => (
        <Fragment key={label}>
          <dt className="muted">{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
  </dl>
);

interface Stat {
  readonly label: string;
  readonly value: ReactNode;
  readonly note?: ReactNode;
  readonly tone?: Tone;
}

export const Stats = ({ stats }: { stats: readonly Stat[] }) => (
  <dl className="stats">
    {stats.map(({ label, value, note, tone }) => (
      <div key={label} className="card">
        <dt className="field-hint">{label}</dt>
        <dd className="stat-value" data-tone={tone}>
          {value}
        </dd>
        {note && <dd className="muted small">{note}</dd>}
      </div>
    ))}
  </dl>
);

/** A row of a `Card` that describes an action beside its button. */
export const ActionRow = (props: { title: string; hint: string; children: ReactNode }) => (
  <div className="row">
    <div className="row-text">
      <strong>{props.title}</strong>
      <p className="field-hint">{props.hint}</p>
    </div>
    {props.children}
  </div>
);

/** The heading of one item of a tab's list, with the way `back` to the list. */
export const ItemHeader = (props: { name: string; back: string; children: ReactNode }) => (
  <div className="row">
    <LinkButton variant="ghost" icon={ArrowLeft} href={props.back}>
      All
    </LinkButton>
    <TextIn as="h2" text={props.name} />
    {props.children && <div className="row push">{props.children}</div>}
  </div>
);
