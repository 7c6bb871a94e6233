import { Plus, Waypoints } from 'lucide-react';
import { Route, Switch } from 'wouter';
import { mayAnywhere, path, useItems, useMe, type Gateway } from '../api.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { number } from '../ui/format.js';
import { PageHeader } from '../ui/page.js';
import { Empty, NotFound } from '../ui/states.js';
import { SearchedTable, type Column } from '../ui/table.js';
import { RowTitle } from '../ui/text.js';
import { DeletedList } from './deleted.js';
import { NewGateway } from './gateway-forms.js';
import { GatewayPage } from './gateway-page.js';
import { OwnerBadge, ownersFor } from './owner.js';
import './gateways.css';

const COLUMNS: Column<Gateway>[] = [
  {
    header: 'Gateway',
    cell: ({ slug, name }) => <RowTitle href={path`/gateways/${slug}`} name={name} code={slug} />,
  },
  { header: 'Owner', cell: (gateway) => <OwnerBadge {...gateway} /> },
  {
    header: 'Address',
    secondary: true,
    cell: ({ url }) => <Copyable text={url} label="address" />,
  },
  {
    header: 'You may',
    secondary: true,
    cell: ({ mayUse, mayManage }) => (
      <span className="row">
        {mayUse && <Badge tone="good">Use</Badge>}
        <Badge>{mayManage ? 'Manage' : 'Read'}</Badge>
      </span>
    ),
  },
  { header: 'Servers', end: true, cell: ({ servers }) => number(servers.length) },
];

function GatewayList() {
  const me = useMe();
  const deleted = mayAnywhere(me, 'read_audit') && (
    <LinkButton href="/gateways/-/deleted">Deleted gateways</LinkButton>
  );
  const adding = ownersFor(me).length > 0 && (
    <LinkButton href="/gateways/-/new" icon={Plus} variant="primary">
      New gateway
    </LinkButton>
  );
  return (
    <>
      <PageHeader
        title="Gateways"
        actions={
          <>
            {deleted}
            {adding}
          </>
        }
      >
        The addresses that agents connect to. Each serves a selection of capabilities.
      </PageHeader>
      <SearchedTable
        noun="gateway"
        rows={useItems('/gateways')}
        columns={COLUMNS}
        textOf={({ name, slug, team = '' }) => `${name} ${slug} ${team}`}
      >
        <Empty icon={Waypoints} title="No gateways yet">
          A team’s admins create its gateways. A platform admin can grant you one of the platform’s.
        </Empty>
      </SearchedTable>
    </>
  );
}

export default function GatewayRoutes() {
  return (
    <Switch>
      <Route path="/gateways" component={GatewayList} />
      <Route path="/gateways/-/new" component={NewGateway} />
      <Route path="/gateways/-/deleted" component={DeletedList} />
      <Route path="/gateways/:slug/*?">
        {({ slug }) => <GatewayPage key={slug} slug={slug} />}
      </Route>
      <NotFound />
    </Switch>
  );
}
