import { Plus, SearchX, Waypoints } from 'lucide-react';
import { Link } from 'wouter';
import { path } from '../api/client.js';
import { useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Gateway } from '../api/types.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { SearchBox, useParams } from '../ui/filters.js';
import { number } from '../ui/format.js';
import { Card, PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { OwnerBadge, ownersFor } from './owner.js';

const COLUMNS: Column<Gateway>[] = [
  {
    header: 'Gateway',
    cell: ({ slug, name }) => (
      <>
        <Link className="title-link" href={path`/gateways/${slug}`}>
          <Text>{name}</Text>
        </Link>
        <div className="mono muted">{slug}</div>
      </>
    ),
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
  const matches = ({ name, slug, team = '' }: Gateway) =>
    `${name} ${slug} ${team}`.toLowerCase().includes(q.trim().toLowerCase());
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
        <Loaded query={gateways}>
          {(rows) => (
            <Table
              label="Gateways"
              columns={COLUMNS}
              rows={rows.filter(matches)}
              rowKey={({ id }) => id}
              empty={empty}
            />
          )}
        </Loaded>
      </Card>
    </>
  );
}
