import { Plus, SearchX, Waypoints } from 'lucide-react';
import { path } from '../api/client.js';
import { useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Gateway } from '../api/types.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { isFound, SearchBox } from '../ui/filters.js';
import { number } from '../ui/format.js';
import { Card, PageHeader } from '../ui/page.js';
import { useParams } from '../ui/params.js';
import { Empty } from '../ui/states.js';
import { LoadedTable, type Column } from '../ui/table.js';
import { TitleLink } from '../ui/title.js';
import { OwnerBadge, ownersFor } from './owner.js';

const COLUMNS: Column<Gateway>[] = [
  {
    header: 'Gateway',
    cell: ({ slug, name }) => <TitleLink href={path`/gateways/${slug}`} name={name} slug={slug} />,
  },
  { header: 'Owner', cell: ({ team }) => <OwnerBadge team={team} /> },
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

export function GatewayList() {
  const gateways = useItems<Gateway>('/gateways');
  const [{ q }, set] = useParams('q');
  const matches = ({ name, slug, team = '' }: Gateway) => isFound(q, `${name} ${slug} ${team}`);
  const adding = ownersFor(useMe()).length > 0 && (
    <LinkButton href="/gateways/-/new" icon={Plus} variant="primary">
      New gateway
    </LinkButton>
  );
  const empty = gateways.data?.length ? (
    <Empty icon={SearchX} title="No gateway matches" />
  ) : (
    <Empty icon={Waypoints} title="No gateways yet">
      A team’s admins create its gateways. A platform admin can grant you one of the platform’s.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Gateways" actions={adding}>
        The addresses that agents connect to. Each serves a selection of capabilities.
      </PageHeader>
      <div className="row">
        <SearchBox label="Search gateways" value={q} onChange={(q) => set({ q })} />
      </div>
      <Card flush>
        <LoadedTable
          label="Gateways"
          query={gateways}
          columns={COLUMNS}
          where={matches}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Card>
    </>
  );
}
