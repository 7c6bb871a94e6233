import { Trash2 } from 'lucide-react';
import { Link } from 'wouter';
import { useItems, type DeletedGateway } from '../api.js';
import { Copyable } from '../ui/code.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts, PageHeader } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { SearchedTable, type Column } from '../ui/table.js';
import { RowTitle, Text, Time } from '../ui/text.js';
import { gatewayHref } from './address.js';
import { OwnerBadge } from './owner.js';

export const CRUMBS = [{ href: '/gateways', label: 'Gateways' }];

const COLUMNS: Column<DeletedGateway>[] = [
  {
    header: 'Gateway',
    cell: (gateway) => (
      <RowTitle href={gatewayHref(gateway)} name={gateway.name} code={gateway.slug} />
    ),
  },
  { header: 'Owner', secondary: true, cell: ({ team }) => <OwnerBadge team={team} /> },
  { header: 'Deleted', end: true, cell: ({ deletedAt }) => <Time at={deletedAt} exact muted /> },
];

export const DeletedList = () => (
  <>
    <PageHeader title="Deleted gateways" crumbs={CRUMBS}>
      They serve nothing, but what they served and their calls can still be read.
    </PageHeader>
    <SearchedTable
      noun="deleted gateway"
      rows={useItems('/deleted-gateways')}
      columns={COLUMNS}
      textOf={({ name, slug, team = '' }) => `${name} ${slug} ${team}`}
    >
      <Empty icon={Trash2} title="None that you may audit has been deleted" />
    </SearchedTable>
  </>
);

export const DeletedOverview = ({ gateway }: { gateway: DeletedGateway }) => (
  <div className="narrow">
    <Card
      title="This gateway was deleted"
      description="It serves nothing. Its past and its calls are kept."
    >
      <Facts
        facts={{
          Deleted: <Time at={gateway.deletedAt} exact />,
          Slug: <span className="mono">{gateway.slug}</span>,
          Id: <Copyable text={gateway.id} label="gateway id" />,
        }}
      />
    </Card>
  </div>
);

/** Leads from an address to the gateways that had it before. */
export const Predecessors = ({ gateways }: { gateways: readonly DeletedGateway[] }) =>
  gateways.length > 0 && (
    <Notice tone="neutral" title="Deleted gateways that had this address">
      <ul className="plain-list">
        {gateways.toReversed().map((gateway) => (
          <li key={gateway.id}>
            <Link href={gatewayHref(gateway)}>
              <Text>{gateway.name}</Text>
            </Link>
            , until <Time at={gateway.deletedAt} exact />
          </li>
        ))}
      </ul>
    </Notice>
  );
