import { useEffect, useRef, type ReactNode } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { withQuery, type Query } from '../api.js';
import { Count } from './badge.js';
import type { Tone } from './notice.js';
import { useNoPage } from './states.js';

interface Tab {
  /** The tab's address after `base`, such as `/settings`. The first tab may have none. */
  readonly at?: string;
  readonly label: string;
  readonly count?: number;
  readonly tone?: Tone;
  /** A function also answers for the addresses one segment below, and is given that segment. */
  readonly page: ReactNode | ((id: string | undefined) => ReactNode);
}

interface TabsProps {
  readonly base: string;
  /** Stays in the address from tab to tab. */
  readonly query?: Query;
  readonly label: string;
  /** A false entry is one that is neither offered nor shown at its address. */
  readonly tabs: readonly (Tab | false)[];
  /** The page for an address that no tab has. */
  readonly otherwise?: ReactNode;
}

const routeOf = ({ href, page }: Tab & { href: string }) =>
  typeof page === 'function' ? (
    <Route key={href} path={`${href}/:id?`}>
      {({ id }) => page(id)}
    </Route>
  ) : (
    <Route key={href} path={href}>
      {page}
    </Route>
  );

/** A bar of tabs, and under it the page of the one that the address names. */
export function Tabs({ base, query = {}, label, tabs, otherwise }: TabsProps) {
  const [location] = useLocation();
  const offered = tabs.flatMap((tab) => (tab ? { ...tab, href: base + (tab.at ?? '') } : []));
  const current = offered.findLast(({ href }) => `${location}/`.startsWith(`${href}/`));
  const noPage = useNoPage(
    current !== undefined && (current.at !== undefined || location === base),
  );
  const bar = useRef<HTMLElement>(null);
  useEffect(() => {
    const link = bar.current?.querySelector('[aria-current]');
    link?.scrollIntoView({ block: 'nearest', inline: 'center' });
  }, [location]);
  return (
    <>
      <nav ref={bar} className="tabs" aria-label={label}>
        {offered.map((tab) => (
          <Link
            key={tab.href}
            href={withQuery(tab.href, query)}
            aria-current={tab === current ? 'page' : undefined}
          >
            {tab.label}
            {!!tab.count && <Count value={tab.count} tone={tab.tone} />}
          </Link>
        ))}
      </nav>
      <Switch>
        {offered.map(routeOf)}
        <Route>{otherwise ?? noPage}</Route>
      </Switch>
    </>
  );
}
