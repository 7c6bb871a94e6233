import { useQuery } from '@tanstack/react-query';
import { History, SearchX } from 'lucide-react';
import { Link } from 'wouter';
import { wholeServed } from '../../client/served.js';
import {
  api,
  hasStatus,
  withQuery,
  type DeletedGateway,
  type Gateway,
  type Served,
} from '../api.js';
import { DefinitionLink } from '../catalog/definition-link.js';
import { BlockedHere } from '../servers/blocks.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { Fingerprint } from '../ui/code.js';
import { isFound, SearchBox, TimeFilter, useParams, useSettled } from '../ui/filters.js';
import { actorOf, capabilityCount, dateTime } from '../ui/format.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';

type Item = Served['items'][number];

const COLUMNS: Column<Item>[] = [
  { header: 'Capability', cell: (item) => <DefinitionLink entry={item} /> },
  {
    header: 'Server',
    secondary: true,
    cell: ({ server }) => <span className="mono">{server}</span>,
  },
  {
    header: 'Approved by',
    cell: ({ approval }) =>
      approval ? (
        <>
          <Text>{actorOf(approval)}</Text>
          <div className="small">
            <Link href={withQuery('/audit', { entry: approval.index })}>
              <Time at={approval.at} exact />
            </Link>
          </div>
        </>
      ) : (
        <Badge title="The team’s gateway then served that team’s servers as last read">
          Not reviewed
        </Badge>
      ),
  },
  {
    header: 'Fingerprint',
    secondary: true,
    shrink: true,
    cell: ({ fingerprint }) => <Fingerprint value={fingerprint} />,
  },
];

function Answered({ served, sought }: { served: Served; sought: string }) {
  const { at, items, gateway } = served;
  const matches = ({ server, name }: Item) => isFound(sought, `${server} ${name}`);
  const why = gateway.teamArchived ? 'Its team was archived' : 'It could serve nothing';
  return (
    <>
      <BlockedHere blocks={served.blocks} />
      <TableCard
        title={`${capabilityCount(items.length)} on ${dateTime(at)}`}
        description="What it could serve then, in which words, and on whose approval."
        label="What it could serve"
        columns={COLUMNS}
        rows={items.filter(matches)}
        rowKey={(item) => `${item.serverId} ${keyOf(item)}`}
        empty={<Empty icon={SearchX} title={items.length > 0 ? 'No capability matches' : why} />}
      />
    </>
  );
}

export function Past({ gateway }: { gateway: Gateway | DeletedGateway }) {
  const { slug, id } = gateway;
  const [{ at, q }, { set, bind }] = useParams('at', 'q');
  const input = { slug, id, at: useSettled(at) };
  const served = useQuery({
    queryKey: ['/audit/gateways/{slug}/served', input],
    queryFn: ({ signal }) => wholeServed(api, input, signal),
  });
  return (
    <>
      <div className="row">
        <TimeFilter label="As of" {...bind('at')} />
        {at && (
          <Button onClick={() => set({ at: '' })}>
            {'deletedAt' in gateway ? 'Its last moment' : 'Now'}
          </Button>
        )}
        <SearchBox label="Search capabilities" {...bind('q')} />
      </div>
      {hasStatus(served.error, 404) ? (
        <Empty card icon={History} title="No such gateway at that time">
          This gateway did not exist then.
        </Empty>
      ) : (
        <Loaded query={served}>{(answer) => <Answered served={answer} sought={q} />}</Loaded>
      )}
    </>
  );
}
