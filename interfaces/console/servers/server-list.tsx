import { FileUp, Plus, Server as ServerIcon } from 'lucide-react';
import { path, teamsWhere, useItems, useMe, type Server } from '../api.js';
import { Badge } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { Filter, useParams } from '../ui/filters.js';
import { number } from '../ui/format.js';
import { PageHeader } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { SearchedTable, type Column } from '../ui/table.js';
import { RowTitle, Time } from '../ui/text.js';
import { Health, SERVER_STATUSES, ServerBadge } from './badges.js';

export const SERVERS_CRUMB = [{ href: '/servers', label: 'Servers' }];

const COLUMNS: Column<Server>[] = [
  {
    header: 'Server',
    cell: ({ name, slug }) => <RowTitle href={path`/servers/${slug}`} name={name} code={slug} />,
  },
  { header: 'Team', secondary: true, cell: ({ team }) => team },
  {
    header: 'Status',
    cell: ({ status, undecidedChanges, rejectedChanges }) => (
      <span className="row">
        <ServerBadge status={status} />
        {undecidedChanges > 0 && <Badge tone="warn">{number(undecidedChanges)} pending</Badge>}
        {rejectedChanges > 0 && <Badge tone="bad">{number(rejectedChanges)} rejected</Badge>}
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
  const servers = useItems('/servers');
  const [{ team, status }, { bind }] = useParams('team', 'status');
  const teams = [...new Set(servers.data?.map((server) => server.team))].sort();
  const matches = (server: Server) =>
    [server.team, ''].includes(team) && [server.status, ''].includes(status);
  const filters = (
    <>
      <Filter label="Team" all="All teams" {...bind('team')} options={teams} />
      <Filter label="Status" all="Any status" {...bind('status')} options={SERVER_STATUSES} />
    </>
  );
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
  return (
    <>
      <PageHeader title="Servers" actions={adding}>
        The MCP servers that are registered, and how each one stands.
      </PageHeader>
      <SearchedTable
        noun="server"
        rows={servers}
        columns={COLUMNS}
        textOf={({ name, slug, url }) => `${name} ${slug} ${url}`}
        where={matches}
        filters={filters}
      >
        <Empty icon={ServerIcon} title="No servers yet">
          A team’s editors add the MCP servers that it runs or relies on.
        </Empty>
      </SearchedTable>
    </>
  );
}
