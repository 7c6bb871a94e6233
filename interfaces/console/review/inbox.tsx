import { useQueries } from '@tanstack/react-query';
import { CircleCheck } from 'lucide-react';
import { Link } from 'wouter';
import { api, may, path, useItems, type ChangesPage, type Risk, type Server } from '../api.js';
import { RISKS } from '../diff/edit-view.js';
import { releasePage } from '../releases/release-parts.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Segmented, useParams } from '../ui/filters.js';
import { number, plural } from '../ui/format.js';
import { PageHeader, Stats } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle, Text, Time } from '../ui/text.js';
import { useQueue } from './queue.js';

interface Row extends Server {
  /** The risks are absent until they have been loaded. */
  readonly risks?: ChangesPage['risks'] | undefined;
}

const isWhole = ({ status }: Server) => status === 'pending';
const waiting = (server: Server) => (isWhole(server) ? server.listed : server.undecidedChanges);
const sum = (rows: readonly Row[], of: (row: Row) => number) =>
  rows.reduce((total, row) => total + of(row), 0);
const high = ({ risks }: Row) => risks?.high ?? 0;

/** The release to open, if nothing else waits. */
const releaseOf = (server: Server) =>
  waiting(server) === 0 && !isWhole(server) ? server.waitingReleases[0] : undefined;

/** A rejected server has no review. Its own page has the note. */
function pageOf(server: Server) {
  const { slug, status } = server;
  const release = releaseOf(server);
  if (release) return releasePage(slug, release.id);
  return status === 'rejected' ? path`/servers/${slug}` : path`/review/${slug}`;
}

function Standing({ server }: { server: Server }) {
  const { status, reviewReason, undecidedChanges, rejectedChanges, enabled, trouble } = server;
  return (
    <span className="row">
      {status === 'pending' && (reviewReason ? 'Back in review' : 'Publication')}
      {undecidedChanges > 0 && plural(undecidedChanges, 'change')}
      {server.waitingReleases.map(({ id, label }) => (
        <Link key={id} href={releasePage(server.slug, id)}>
          <Text>{`Release ${label}`}</Text>
        </Link>
      ))}
      {status === 'rejected' && <Badge tone="bad">Server rejected</Badge>}
      {rejectedChanges > 0 && <Badge tone="bad">{number(rejectedChanges)} rejected</Badge>}
      {trouble?.code === 'team_archived' ? (
        <Badge>Team archived</Badge>
      ) : (
        !enabled && <Badge>Disabled</Badge>
      )}
    </span>
  );
}

const SERVER_COLUMNS: Column<Row>[] = [
  {
    header: 'Server',
    cell: (row) => <RowTitle href={pageOf(row)} name={row.name} code={row.slug} />,
  },
  { header: 'Team', secondary: true, cell: ({ team }) => team },
  { header: 'State', cell: (row) => <Standing server={row} /> },
];

const COLUMNS: Column<Row>[] = [
  ...SERVER_COLUMNS,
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
      <LinkButton href={pageOf(row)}>
        {may(row, isWhole(row) ? 'review_servers' : 'approve_changes') ? 'Review' : 'Read'}
      </LinkButton>
    ),
  },
];

/** How many of the changes that wait have each risk, those of releases included. */
async function risksOf({ slug, revision: at, waitingReleases }: Server) {
  const query = { slug, at, limit: 1, undecided: 'true' } as const;
  const pages = await Promise.all([
    api.get('/servers/{slug}/changes', query),
    ...waitingReleases.map(({ id }) =>
      api.get('/servers/{slug}/releases/{id}/changes', { ...query, id }),
    ),
  ]);
  const total = (risk: Risk) => pages.reduce((count, { risks }) => count + (risks[risk] ?? 0), 0);
  return { high: total('high'), normal: total('normal'), cosmetic: total('cosmetic') };
}

function Waiting({ servers }: { servers: readonly Server[] }) {
  const rated = useQueries({
    queries: servers.map((server) => ({
      queryKey: ['risks', server.id, server.revision],
      queryFn: () => risksOf(server),
      staleTime: 'static' as const,
    })),
  });
  const rows = servers
    .map((server, index): Row => ({ ...server, risks: rated[index]?.data }))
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
            { label: 'Changes to decide', value: number(sum(rows, (row) => row.undecidedChanges)) },
            {
              label: 'Releases to decide',
              value: number(sum(rows, (row) => row.waitingReleases.length)),
            },
            { label: 'Servers to publish', value: number(rows.filter(isWhole).length) },
          ]}
        />
      )}
      <TableCard label="Servers that wait" columns={COLUMNS} rows={rows} empty={empty} />
    </>
  );
}

const ASIDE = {
  rejected: {
    label: 'Rejected',
    about: 'These wait for their teams, not for a reviewer. Open one to read the note.',
  },
  archived: {
    label: 'Archived teams',
    about: 'Nobody can decide these until a platform admin restores their team.',
  },
};

function Aside({ state, servers }: { state: keyof typeof ASIDE; servers: readonly Server[] }) {
  const { label, about } = ASIDE[state];
  const empty = <Empty title="There are none" />;
  return (
    <>
      <p className="muted">{about}</p>
      <TableCard label={label} columns={SERVER_COLUMNS} rows={servers} empty={empty} />
    </>
  );
}

export function Inbox() {
  const [params, { bind }] = useParams('state');
  const queue = useQueue();
  const aside = {
    rejected: useItems('/review-queue', { state: 'rejected' }),
    archived: useItems('/review-queue', { state: 'archived' }),
  };
  const states = ['rejected', 'archived'] as const;
  const state = states.find((each) => each === params.state);
  const others = states
    .map((value) => ({ value, label: ASIDE[value].label, count: aside[value].data?.length }))
    .filter(({ value, count }) => count || value === state);
  const options = [{ value: '', label: 'Waiting', count: queue.data?.length }, ...others];
  return (
    <>
      <PageHeader
        title="Review"
        actions={
          others.length > 0 && <Segmented label="State" {...bind('state')} options={options} />
        }
      >
        What waits for a decision, riskiest first.
      </PageHeader>
      <Loaded query={state ? aside[state] : queue}>
        {(servers) =>
          state ? <Aside state={state} servers={servers} /> : <Waiting servers={servers} />
        }
      </Loaded>
    </>
  );
}
