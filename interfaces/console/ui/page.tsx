import { ChevronRight } from 'lucide-react';
import { Fragment, useEffect, type ReactNode } from 'react';
import { Link } from 'wouter';
import { makeVisible } from '../../../domain/review/visible.js';
import type { Tone } from './notice.js';
import { Text } from './text.js';

interface PageHeaderProps {
  /** Also the title of the browser's tab. */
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
    <div className="page-header">
      <div className="page-title">
        {crumbs && (
          <nav className="crumbs" aria-label="Breadcrumbs">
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
          <h1>
            <Text>{title}</Text>
          </h1>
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
  /** Without padding, for a table or a list. */
  readonly flush?: boolean;
  readonly children: ReactNode;
}

export const Card = ({ title, description, actions, flush, children }: CardProps) => (
  <section className="card">
    {title && (
      <div className="card-header">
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

/** Labelled values. One that is undefined or false is left out. */
export const Facts = ({ facts }: { facts: Readonly<Record<string, ReactNode>> }) => (
  <dl className="facts">
    {Object.entries(facts)
      .filter(([, value]) => value !== undefined && value !== false)
      .map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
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
        <dt>{label}</dt>
        <dd className="stat-value" data-tone={tone}>
          {value}
        </dd>
        {note && <dd className="muted small">{note}</dd>}
      </div>
    ))}
  </dl>
);

/** Something that can be done, said beside its button. Belongs in a `Card`. */
export const ActionRow = (props: { title: string; hint: string; children: ReactNode }) => (
  <div className="row">
    <div className="row-text">
      <strong>{props.title}</strong>
      <p className="field-hint">{props.hint}</p>
    </div>
    {props.children}
  </div>
);
