import { SearchX, Waypoints } from 'lucide-react';
import { Link } from 'wouter';
import { path, type GatewayDetail } from '../api.js';
import { useQueue } from '../review/queue.js';
import { Status } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Copyable, Fingerprint } from '../ui/code.js';
import { isFound, SearchBox, Segmented, useParams } from '../ui/filters.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Grantees } from './grants.js';

type Serving = GatewayDetail['serving'][number];
type Selected = Serving['capabilities'][number] & { server: Serving };
type Reason = NonNullable<Serving['unavailable']>['reason'];

/** Why a capability is not served, and what it takes to be served again. */
const REMEDIES: Record<Reason, string> = {
  changed: 'changed: withdrawn until the change is approved',
  not_approved: 'new: waiting for a reviewer',
  gone: 'no longer listed by the server',
  not_published: 'of a server that is not published',
  server_disabled: 'of a server that is turned off',
  team_archived: 'out of service until a team is restored',
  invalid: 'invalid: clients could not use the definition',
  deleted: 'of a deleted server: remove it in Settings, or take up its successor',
};

function Withheld({ withheld }: { withheld: readonly Selected[] }) {
  const queue = useQueue().data ?? [];
  if (withheld.length === 0) return null;
  const servers = new Set(withheld.map(({ server }) => server.slug));
  const waiting = queue.filter(({ slug }) => servers.has(slug));
  const counted = plural(withheld.length, 'capability is', 'capabilities are');
  return (
    <Notice tone="warn" title={`${counted} selected but not served`}>
      <ul className="plain-list">
        {Object.entries(REMEDIES).map(([reason, remedy]) => {
          const { length } = withheld.filter(({ unavailable }) => unavailable?.reason === reason);
          return length > 0 && <li key={reason}>{`${number(length)} ${remedy}`}</li>;
        })}
      </ul>
      <div className="row">
        {waiting.map(({ slug }) => (
          <Link key={slug} href={path`/review/${slug}`}>
            Review {slug}
          </Link>
        ))}
      </div>
    </Notice>
  );
}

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

/** Leaves out capabilities that are gone, unless the gateway selects them by name. */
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

const SERVER_COLUMNS: Column<ReturnType<typeof servingOf>[number]>[] = [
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

export function Overview({ gateway }: { gateway: GatewayDetail }) {
  const [{ q, show }, { bind }] = useParams('q', 'show');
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
              'Granted to': gateway.grants && (
                <Grantees grants={gateway.grants} names={gateway.granteeNames} />
              ),
              You: gateway.mayUse ? 'May use it' : 'May not use it. No platform role gives that.',
            }}
          />
        </Card>
        <TableCard
          label="Selected servers"
          columns={SERVER_COLUMNS}
          rows={serving}
          empty={<Empty icon={Waypoints} title="No server is selected" />}
        />
      </div>
      <Withheld withheld={withheld} />
      {all.length > 0 && (
        <>
          <div className="row">
            <SearchBox label="Search capabilities" {...bind('q')} />
            <Segmented
              label="Show"
              {...bind('show')}
              options={[
                { value: '', label: 'All', count: all.length },
                { value: 'served', label: 'Served', count: served.length },
                { value: 'withheld', label: 'Not served', count: withheld.length },
              ]}
            />
          </div>
          <TableCard
            label="Selected capabilities"
            columns={COLUMNS}
            rows={shown.filter(matches)}
            rowKey={(row) => `${row.server.serverId} ${keyOf(row)}`}
            empty={<Empty icon={SearchX} title="No capability matches" />}
          />
        </>
      )}
    </>
  );
}
