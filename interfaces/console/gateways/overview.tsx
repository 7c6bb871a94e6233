import { SearchX, Waypoints } from 'lucide-react';
import { Status } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Copyable, Fingerprint } from '../ui/code.js';
import { isFound, SearchBox, Segmented } from '../ui/filters.js';
import { capabilityCount, number } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { useParams } from '../ui/params.js';
import { Empty } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Grantees } from './grants.js';
import type { GatewayDetail } from './types.js';
import { Withheld, type Selected } from './withheld.js';

const COLUMNS: Column<Selected>[] = [
  { header: 'Capability', cell: ({ kind, name }) => <CapabilityName kind={kind} name={name} /> },
  {
    header: 'Server',
    secondary: true,
    cell: ({ server }) => <span className="mono">{server.slug}</span>,
  },
  {
    header: 'Status',
    cell: ({ unavailable }) =>
      unavailable ? (
        <Status tone="warn">{unavailable.message}</Status>
      ) : (
        <Status tone="good">Served</Status>
      ),
  },
  {
    header: 'Fingerprint',
    secondary: true,
    shrink: true,
    cell: ({ fingerprint }) => fingerprint && <Fingerprint value={fingerprint} />,
  },
];

/** What a whole server has stopped listing is no loss to a gateway that never named it. */
const servingOf = ({ servers, serving }: GatewayDetail) =>
  serving.map((each) => {
    const named = servers.some(
      ({ serverId, capabilities }) => serverId === each.serverId && capabilities,
    );
    const capabilities = each.capabilities.filter(
      ({ unavailable }) => named || unavailable?.reason !== 'gone',
    );
    return { ...each, named, capabilities };
  });

function Servers({ serving }: { serving: ReturnType<typeof servingOf> }) {
  const columns: Column<(typeof serving)[number]>[] = [
    { header: 'Server', cell: ({ slug }) => <span className="mono">{slug}</span> },
    {
      header: 'Selected',
      cell: ({ named, capabilities }) =>
        named ? `${number(capabilities.length)} by name` : 'Whole server',
    },
    {
      header: 'Served',
      cell({ unavailable, capabilities }) {
        if (unavailable) return <Status tone="warn">{unavailable.message}</Status>;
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
        rows={serving}
        rowKey={({ serverId }) => serverId}
        empty={<Empty icon={Waypoints} title="No server is selected" />}
      />
    </Card>
  );
}

export function Overview({ gateway }: { gateway: GatewayDetail }) {
  const [{ q, show }, set] = useParams('q', 'show');
  const serving = servingOf(gateway);
  const all = serving.flatMap((server) => server.capabilities.map((each) => ({ ...each, server })));
  const served = all.filter((row) => row.served);
  const withheld = all.filter((row) => !row.served);
  const shown = [...(show === 'served' ? [] : withheld), ...(show === 'withheld' ? [] : served)];
  const matches = ({ name, server }: Selected) => isFound(q, `${server.slug} ${name}`);
  return (
    <>
      <div className="columns">
        <Card>
          <Facts
            facts={{
              Address: <Copyable text={gateway.url} label="address" />,
              Serves: capabilityCount(served.length),
              'Used by': gateway.team && `Members and service accounts of ${gateway.team}`,
              'Granted to': gateway.grants && <Grantees grants={gateway.grants} />,
              You: gateway.mayUse ? 'May use it' : 'May not use it. No platform role gives that.',
            }}
          />
        </Card>
        <Servers serving={serving} />
      </div>
      <Withheld withheld={withheld} />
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
