import { useQueries } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import { api, may, path, type ChangesPage, type Risk, type Server } from '../api.js';
import { RISKS } from '../diff/edit-view.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { number, plural } from '../ui/format.js';
import { PageHeader, Stats } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle, Time } from '../ui/text.js';
import { useQueue } from './queue.js';

interface Row extends Server {
  /** The risks are absent until they have been loaded. */
  readonly risks?: ChangesPage['risks'] | undefined;
}

const isWhole = ({ status }: Server) => status === 'pending';
const waiting = (server: Server) => (isWhole(server) ? server.listed : server.pendingChanges);
const sum = (rows: readonly Row[], of: (row: Row) => number) =>
  rows.reduce((total, row) => total + of(row), 0);
const high = ({ risks }: Row) => risks?.high ?? 0;

const COLUMNS: Column<Row>[] = [
  {
    header: 'Server',
    cell: ({ name, slug }) => <RowTitle href={path`/review/${slug}`} name={name} code={slug} />,
  },
  { header: 'Team', secondary: true, cell: ({ team }) => team },
  {
    header: 'Waiting',
    cell: (row) =>
      isWhole(row)
        ? row.reviewReason
          ? 'Back in review'
          : 'Publication'
        : plural(row.pendingChanges, 'change'),
  },
  {
    header: 'Risk',
    cell: ({ risks }) => (
      <span className="row">
        {(Object.keys(RISKS) as Risk[]).map(
          (risk) =>
            !!risks?.[risk] && (
              <Badge key={risk} tone={RISKS[risk].tone}>
                {number(risks[risk])} {risk}
              </Badge>
            ),
        )}
      </span>
    ),
  },
  {
    header: 'Last read',
    secondary: true,
    cell: ({ readAt }) => <span className="muted">{readAt && <Time at={readAt} />}</span>,
  },
  {
    header: 'Open',
    unlabelled: true,
    secondary: true,
    end: true,
    cell: (row) => (
      <LinkButton href={path`/review/${row.slug}`}>
        {may(row, isWhole(row) ? 'review_servers' : 'approve_changes') ? 'Review' : 'Read'}
      </LinkButton>
    ),
  },
];

function Waiting({ servers }: { servers: readonly Server[] }) {
  const rated = useQueries({
    queries: servers.map(({ id, slug, revision: at }) => ({
      queryKey: ['risks', id, at],
      queryFn: () => api.get('/servers/{slug}/changes', { slug, at, limit: 1 }),
      staleTime: 'static' as const,
    })),
  });
  const rows = servers
    .map((server, index): Row => ({ ...server, risks: rated[index]?.data?.risks }))
    .sort((a, b) => high(b) - high(a) || waiting(b) - waiting(a));
  const risky = sum(rows, high);
  const isRated = rated.every(({ data }) => data);
  const empty = (
    <Empty icon={CircleCheck} tone="good" title="Nothing waits for review">
      When a published server changes a definition, it is withheld at once and listed here.
    </Empty>
  );
  return (
    <>
      {rows.length > 0 && (
        <Stats
          stats={[
            {
              label: 'High risk',
              value: isRated ? number(risky) : '…',
              tone: risky > 0 ? 'bad' : undefined,
            },
            { label: 'Changes withheld', value: number(sum(rows, (row) => row.pendingChanges)) },
            { label: 'Servers to publish', value: number(rows.filter(isWhole).length) },
          ]}
        />
      )}
      <TableCard label="Servers that wait" columns={COLUMNS} rows={rows} empty={empty} />
    </>
  );
}

export function Inbox() {
  const queue = useQueue();
  return (
    <>
      <PageHeader title="Review">What waits for a decision, riskiest first.</PageHeader>
      <Loaded query={queue}>{(servers) => <Waiting servers={servers} />}</Loaded>
    </>
  );
}
