import { FileUp, Plus, SearchX, Server as ServerIcon } from 'lucide-react';
import { path } from '../api/client.js';
import { teamsWhere, useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Server } from '../api/types.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Filter, isFound, SearchBox } from '../ui/filters.js';
import { number } from '../ui/format.js';
import { optionsOf, plainOption } from '../ui/options.js';
import { Card, PageHeader } from '../ui/page.js';
import { useParams } from '../ui/params.js';
import { Empty } from '../ui/states.js';
import { LoadedTable, type Column } from '../ui/table.js';
import { Time } from '../ui/time.js';
import { TitleLink } from '../ui/title.js';
import { Health, SERVER_STATUSES, ServerBadge } from './badges.js';

const COLUMNS: Column<Server>[] = [
  {
    header: 'Server',
    cell: ({ name, slug }) => <TitleLink href={path`/servers/${slug}`} name={name} slug={slug} />,
  },
  { header: 'Team', secondary: true, cell: ({ team }) => team },
  {
    header: 'Status',
    cell: ({ status, pendingChanges }) => (
      <span className="row">
        <ServerBadge status={status} />
        {pendingChanges > 0 && <Badge tone="warn">{number(pendingChanges)} pending</Badge>}
      </span>
    ),
  },
  { header: 'Health', cell: (server) => <Health server={server} /> },
  { header: 'Capabilities', secondary: true, end: true, cell: ({ listed }) => number(listed) },
  {
    header: 'Last read',
    secondary: true,
    end: true,
    cell: ({ readAt }) => <span className="muted">{readAt ? <Time at={readAt} /> : 'Never'}</span>,
  },
];

export function ServerList() {
  const servers = useItems<Server>('/servers');
  const [{ q, team, status }, set] = useParams('q', 'team', 'status');
  const teams = [...new Set(servers.data?.map((server) => server.team))].sort();
  const matches = (server: Server) =>
    [server.team, ''].includes(team) &&
    [server.status, ''].includes(status) &&
    isFound(q, `${server.name} ${server.slug} ${server.url}`);
  const adding = teamsWhere(useMe(), 'edit_servers').length > 0 && (
    <>
      <LinkButton href="/servers/-/import" icon={FileUp}>
        Import
      </LinkButton>
      <LinkButton href="/servers/-/new" icon={Plus} variant="primary">
        Add server
      </LinkButton>
    </>
  );
  const empty = servers.data?.length ? (
    <Empty icon={SearchX} title="No server matches" />
  ) : (
    <Empty icon={ServerIcon} title="No servers yet">
      A team’s editors add the MCP servers that it runs or relies on.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Servers" actions={adding}>
        The MCP servers that are registered, and how each one stands.
      </PageHeader>
      <div className="row">
        <SearchBox label="Search servers" value={q} onChange={(q) => set({ q })} />
        <Filter
          label="Team"
          all="All teams"
          value={team}
          onChange={(team) => set({ team })}
          options={teams.map(plainOption)}
        />
        <Filter
          label="Status"
          all="Any status"
          value={status}
          onChange={(status) => set({ status })}
          options={optionsOf(SERVER_STATUSES)}
        />
      </div>
      <Card flush>
        <LoadedTable
          label="Servers"
          query={servers}
          columns={COLUMNS}
          where={matches}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Card>
    </>
  );
}
