import { SearchX, Waypoints } from 'lucide-react';
import { Status } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Copyable, Fingerprint } from '../ui/code.js';
import { SearchBox, Segmented, useParams } from '../ui/filters.js';
import { number, plural } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Grantees } from './grants.js';
import type { GatewayDetail, Serving } from './types.js';

type Row = Serving['capabilities'][number] & { server: Serving };
type Reason = NonNullable<Serving['unavailable']>['reason'];

/** What it takes to be served again. */
const REMEDIES: Record<Reason, string> = {
  gone: 'The server no longer lists it.',
  changed: 'Withdrawn until the change is approved.',
  not_approved: 'Waits for a reviewer.',
  not_published: 'Its server must be published and approved.',
  server_disabled: 'Its server must be turned on.',
  team_archived: 'The team must be restored.',
  invalid: 'Clients would reject its definition.',
  deleted: 'Remove it in Settings, or take up its successor.',
};

const Unavailable = ({ reason, message }: NonNullable<Serving['unavailable']>) => (
  <>
    <Status tone="warn">{message}</Status>
    <div className="muted small">{REMEDIES[reason]}</div>
  </>
);

const COLUMNS: Column<Row>[] = [
  { header: 'Capability', cell: ({ kind, name }) => <CapabilityName kind={kind} name={name} /> },
  {
    header: 'Server',
    secondary: true,
    cell: ({ server }) => <span className="mono">{server.slug}</span>,
  },
  {
    header: 'Status',
    cell: ({ unavailable }) =>
      unavailable ? <Unavailable {...unavailable} /> : <Status tone="good">Served</Status>,
  },
  {
    header: 'Fingerprint',
    secondary: true,
    shrink: true,
    cell: ({ fingerprint }) => fingerprint && <Fingerprint value={fingerprint} />,
  },
];

function Servers({ gateway }: { gateway: GatewayDetail }) {
  const named = new Set(
    gateway.servers.flatMap((each) => (each.capabilities ? each.serverId : [])),
  );
  const columns: Column<Serving>[] = [
    { header: 'Server', cell: ({ slug }) => <span className="mono">{slug}</span> },
    {
      header: 'Selected',
      cell: ({ serverId, capabilities }) =>
        named.has(serverId) ? `${number(capabilities.length)} by name` : 'Whole server',
    },
    {
      header: 'Served',
      cell({ unavailable, capabilities }) {
        if (unavailable) return <Unavailable {...unavailable} />;
        const served = capabilities.filter((each) => each.served).length;
        return (
          <Status tone={served < capabilities.length ? 'warn' : 'good'}>
            {number(served)} of {number(capabilities.length)}
          </Status>
        );
      },
    },
  ];
  return (
    <Card flush>
      <Table
        label="Selected servers"
        columns={columns}
        rows={gateway.serving}
        rowKey={({ serverId }) => serverId}
        empty={<Empty icon={Waypoints} title="No server is selected" />}
      />
    </Card>
  );
}

export function Overview({ gateway }: { gateway: GatewayDetail }) {
  const [{ q, show }, set] = useParams('q', 'show');
  const all = gateway.serving.flatMap((server) =>
    server.capabilities.map((each) => ({ ...each, server })),
  );
  const served = all.filter((row) => row.served);
  const withheld = all.filter((row) => !row.served);
  const shown = [...(show === 'served' ? [] : withheld), ...(show === 'withheld' ? [] : served)];
  const matches = ({ name, server }: Row) =>
    `${server.slug} ${name}`.toLowerCase().includes(q.trim().toLowerCase());
  return (
    <>
      <div className="columns">
        <Card>
          <Facts
            facts={{
              Address: <Copyable text={gateway.url} label="address" />,
              Serves: plural(served.length, 'capability', 'capabilities'),
              'Used by': gateway.team && `Members and service accounts of ${gateway.team}`,
              'Granted to': gateway.grants && <Grantees grants={gateway.grants} />,
              You: gateway.mayUse ? 'May use it' : 'May not use it. No platform role gives that.',
            }}
          />
        </Card>
        <Servers gateway={gateway} />
      </div>
      {all.length > 0 && (
        <>
          <div className="row">
            <SearchBox label="Search capabilities" value={q} onChange={(q) => set({ q })} />
            <Segmented
              label="Show"
              value={show}
              onChange={(show) => set({ show })}
              options={[
                { value: '', label: 'All', count: all.length },
                { value: 'served', label: 'Served', count: served.length },
                { value: 'withheld', label: 'Not served', count: withheld.length },
              ]}
            />
          </div>
          <Card flush>
            <Table
              label="Selected capabilities"
              columns={COLUMNS}
              rows={shown.filter(matches)}
              rowKey={(row) => `${row.server.serverId} ${keyOf(row)}`}
              empty={<Empty icon={SearchX} title="No capability matches" />}
            />
          </Card>
        </>
      )}
    </>
  );
}
