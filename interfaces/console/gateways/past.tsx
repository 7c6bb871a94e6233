import { History, SearchX } from 'lucide-react';
import { Link } from 'wouter';
import type { servedSchema } from '../../api/audit/schemas.js';
import { hasStatus, path, withQuery, type Answer } from '../api/client.js';
import { useWholeList } from '../api/queries.js';
import { DefinitionLink } from '../catalog/definition-link.js';
import { actorOf } from '../ui/actor.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { Fingerprint } from '../ui/code.js';
import { isFound, SearchBox, TimeFilter } from '../ui/filters.js';
import { capabilityCount, dateTime } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { useParams, useSettled } from '../ui/params.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';

type Served = Answer<typeof servedSchema>;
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
        <Badge title="A team’s gateway serves that team’s servers as last read">Not reviewed</Badge>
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
    <Card
      flush
      title={`${capabilityCount(items.length)} on ${dateTime(at)}`}
      description="What it could serve then, in which words, and on whose approval."
    >
      <Table
        label="What it could serve"
        columns={COLUMNS}
        rows={items.filter(matches)}
        rowKey={(item) => `${item.serverId} ${keyOf(item)}`}
        empty={<Empty icon={SearchX} title={items.length > 0 ? 'No capability matches' : why} />}
      />
    </Card>
  );
}

export function Past({ slug }: { slug: string }) {
  const [{ at, q }, set] = useParams('at', 'q');
  const served = useWholeList<Served>(path`/audit/gateways/${slug}/served`, { at: useSettled(at) });
  return (
    <>
      <div className="row">
        <TimeFilter label="As of" value={at} onChange={(at) => set({ at })} />
        {at && <Button onClick={() => set({ at: '' })}>Now</Button>}
        <SearchBox label="Search capabilities" value={q} onChange={(q) => set({ q })} />
      </div>
      {hasStatus(served.error, 404) ? (
        <Card flush>
          <Empty icon={History} title="No such gateway at that time">
            It did not exist then, or was not yours to audit.
          </Empty>
        </Card>
      ) : (
        <Loaded query={served}>{(answer) => <Answered served={answer} sought={q} />}</Loaded>
      )}
    </>
  );
}
