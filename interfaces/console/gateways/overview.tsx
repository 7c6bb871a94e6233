import { SearchX, Waypoints } from 'lucide-react';
import { Link } from 'wouter';
import { path, type GatewayDetail, type Unserved } from '../api.js';
import { useQueue } from '../review/queue.js';
import { TroubleNotice, TroubleStatus } from '../servers/trouble.js';
import { Status } from '../ui/badge.js';
import { LinkButton } from '../ui/button.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Copyable, Fingerprint } from '../ui/code.js';
import { isFound, SearchBox, Segmented, useParams } from '../ui/filters.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { Grantees } from './grants.js';

type Serving = GatewayDetail['serving'][number];
type Selected = Serving['capabilities'][number] & { server: Serving };

/** What is missing of each server, for each cause and note. */
function faultsOf(serving: readonly Serving[]) {
  return serving.flatMap((server) => {
    const causes = new Map<string, { why: Unserved; names: string[] }>();
    for (const { name, unavailable: why } of server.capabilities) {
      if (why === undefined) continue;
      const key = `${server.serverId} ${why.cause} ${why.note}`;
      if (!causes.get(key)?.names.push(name)) causes.set(key, { why, names: [name] });
    }
    const { unavailable: why } = server;
    if (why && causes.size === 0) causes.set(server.serverId, { why, names: [] });
    return Array.from(causes, ([key, fault]) => ({ ...fault, key, server }));
  });
}

const NAMES_SHOWN = 3;

const ServerName = ({ server: { slug, mayRead } }: { server: Serving }) => (
  <span className="mono">{mayRead ? <Link href={path`/servers/${slug}`}>{slug}</Link> : slug}</span>
);

function Faults({ serving }: { serving: readonly Serving[] }) {
  const queue = useQueue().data ?? [];
  const faults = faultsOf(serving);
  if (faults.length === 0) return null;
  const missing = faults.reduce((sum, { names }) => sum + names.length, 0);
  const counted =
    missing > 0 ? plural(missing, 'capability is', 'capabilities are') : 'A server is';
  return (
    <Notice tone="warn" title={`${counted} selected but not served`}>
      <ul className="stack tight plain-list">
        {faults.map(({ key, server, why, names }) => (
          <li key={key}>
            <ServerName server={server} />: {why.message}
            {names.length > NAMES_SHOWN && ` (${capabilityCount(names.length)})`}
            {names.length > 0 && names.length <= NAMES_SHOWN && (
              <>
                {' '}
                (<Text mono>{names.join(', ')}</Text>)
              </>
            )}
            . {why.remedy}{' '}
            {why.mendedBy === 'reviewer' && queue.some(({ slug }) => slug === server.slug) && (
              <Link href={path`/review/${server.slug}`}>Review {server.slug}</Link>
            )}
            {why.note && (
              <div>
                The reviewer’s note: <Text lines>{why.note}</Text>
              </div>
            )}
          </li>
        ))}
      </ul>
    </Notice>
  );
}

function Warned({ gateway, count }: { gateway: GatewayDetail; count: number }) {
  if (count === 0) return null;
  const settings = gateway.mayManage && (
    <LinkButton href={path`/gateways/${gateway.slug}/settings`}>Open its settings</LinkButton>
  );
  return (
    <Notice tone="warn" title={`${plural(count, 'tool')} may make clients fail`} actions={settings}>
      Model providers refuse a whole request for one odd tool, and this gateway is not portable. The
      list below says what is odd about each.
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
    cell({ unavailable, warning, server: { trouble } }) {
      if (unavailable) return <Status tone="warn">{unavailable.message}</Status>;
      const served = trouble ? 'Served, but its server may not work' : 'Served';
      return (
        <>
          <Status tone={trouble || warning ? 'warn' : 'good'}>{served}</Status>
          {warning && <p className="muted small">{warning}</p>}
        </>
      );
    },
  },
  {
    header: 'Fingerprint',
    secondary: true,
    shrink: true,
    cell: ({ fingerprint }) => fingerprint && <Fingerprint value={fingerprint} />,
  },
];

const serverColumns = ({ servers }: GatewayDetail): Column<Serving>[] => [
  { header: 'Server', cell: (server) => <ServerName server={server} /> },
  {
    header: 'Selected',
    cell({ serverId, listed }) {
      const named = servers.find((each) => each.serverId === serverId)?.capabilities;
      if (named === undefined) return 'Whole server';
      const of = named.length <= listed ? ` of ${number(listed)}` : '';
      return `${number(named.length)}${of}, by name`;
    },
  },
  {
    header: 'Served',
    cell({ unavailable, trouble, capabilities }) {
      if (unavailable) return <Status tone="warn">{unavailable.message}</Status>;
      const served = capabilities.filter((each) => each.served).length;
      return (
        <div className="row">
          <Status tone={trouble || served < capabilities.length ? 'warn' : 'good'}>
            {number(served)} of {number(capabilities.length)}
          </Status>
          {trouble && <TroubleStatus trouble={trouble} />}
        </div>
      );
    },
  },
];

function standingOf({ mayUse, teamArchived }: GatewayDetail) {
  if (teamArchived) return 'May not use it. Nobody may until a platform admin restores its team.';
  return mayUse ? 'May use it' : 'May not use it. No platform role gives that.';
}

export function Overview({ gateway }: { gateway: GatewayDetail }) {
  const [{ q, show }, { bind }] = useParams('q', 'show');
  const { serving } = gateway;
  const all = serving.flatMap((server) => server.capabilities.map((each) => ({ ...each, server })));
  const warned = all.filter((row) => row.warning);
  const served = [...warned, ...all.filter((row) => row.served && !row.warning)];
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
              Portable: gateway.portable ? 'Yes' : 'No',
              'Used by': gateway.team && `Members and service accounts of ${gateway.team}`,
              'Granted to': gateway.grants && (
                <Grantees
                  grants={gateway.grants}
                  names={gateway.granteeNames}
                  idle={gateway.idleGrants}
                />
              ),
              You: standingOf(gateway),
            }}
          />
        </Card>
        <TableCard
          label="Selected servers"
          columns={serverColumns(gateway)}
          rows={serving}
          empty={<Empty icon={Waypoints} title="No server is selected" />}
        />
      </div>
      {serving.map(
        ({ serverId, slug, trouble }) =>
          trouble && (
            <TroubleNotice
              key={serverId}
              trouble={{ ...trouble, label: `${slug}: ${trouble.label}` }}
            />
          ),
      )}
      <Faults serving={serving} />
      <Warned gateway={gateway} count={warned.length} />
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
