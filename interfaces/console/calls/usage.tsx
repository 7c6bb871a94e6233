import { ChartColumn } from 'lucide-react';
import { Link } from 'wouter';
import { useApi, type Answer, type Input } from '../api.js';
import { gatewayHref } from '../gateways/address.js';
import { CapabilityName } from '../ui/capability.js';
import { BarChart } from '../ui/chart.js';
import { Filter, Segmented, useParams } from '../ui/filters.js';
import { duration, number, plural } from '../ui/format.js';
import { Card, Stats } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Caller, Outcome, type Through } from './call-parts.js';

type Report = Answer<'/usage'>;
type Group = Report['groups'][number];

const GROUPS_SHOWN = 25;

const clock = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(undefined, options);

/** The API's days are those of UTC. */
const INTERVALS = {
  minute: { label: 'Last hour', ms: 60_000, clock: clock({ timeStyle: 'short' }) },
  hour: { label: '24 hours', ms: 3_600_000, clock: clock({ weekday: 'short', hour: 'numeric' }) },
  day: { label: '30 days', ms: 86_400_000, clock: clock({ dateStyle: 'medium', timeZone: 'UTC' }) },
};

const GROUPINGS = ['capability', 'server', 'caller', 'outcome'].map((value) => ({
  value,
  label: `By ${value}`,
}));

const SERIES = [
  { name: 'Answered', tone: 'info' },
  { name: 'Errors', tone: 'bad' },
  { name: 'Refused', tone: 'warn' },
] as const;

function barsOf({ from, to, interval, total }: Report) {
  const { ms, clock } = INTERVALS[interval];
  const counted = new Map(total.series.map((point) => [Date.parse(point.at), point]));
  return Array.from({ length: (Date.parse(to) - Date.parse(from)) / ms }, (_, index) => {
    const at = Date.parse(from) + index * ms;
    const { calls = 0, errors = 0, refusals = 0 } = counted.get(at) ?? {};
    return { label: clock.format(at), values: [calls - errors - refusals, errors, refusals] };
  });
}

const latency = (ms: number | null) => (ms === null ? '–' : duration(ms));

/** The filters of the list of calls that find those of a group. */
const filtersOf = ({ server, serverId, kind, capability, callerId, outcome }: Group) => ({
  server: server ?? undefined,
  serverId: serverId ?? undefined,
  kind,
  capability: capability ?? undefined,
  caller: callerId,
  outcome,
});

function GroupName({ group }: { group: Group }) {
  const { server, kind, capability, outcome, callerType, callerName } = group;
  if (outcome) return <Outcome outcome={outcome} />;
  if (callerType) return <Caller callerType={callerType} callerName={callerName} />;
  if (!server) return <span className="muted">Names of no selected server</span>;
  return (
    <span className="row">
      {kind && capability && <CapabilityName kind={kind} name={capability} />}
      {capability === null && <span className="muted">Unknown names</span>}
      <span className="mono muted">{server}</span>
    </span>
  );
}

function columnsOf({ gateway, gatewayId }: Through, { from }: Report): Column<Group>[] {
  const callsOf = (group: Group) =>
    gatewayHref({ slug: gateway, id: gatewayId }, '/calls', { ...filtersOf(group), from });
  return [
    { header: 'Busiest', cell: (group) => <GroupName group={group} /> },
    {
      header: 'Calls',
      end: true,
      cell: (group) =>
        group.server === null || group.capability === null ? (
          number(group.calls)
        ) : (
          <Link href={callsOf(group)}>{number(group.calls)}</Link>
        ),
    },
    { header: 'Errors', end: true, cell: ({ errors }) => number(errors) },
    { header: 'Refused', end: true, secondary: true, cell: ({ refusals }) => number(refusals) },
    {
      header: 'Mean latency',
      end: true,
      secondary: true,
      cell: ({ meanLatencyMs }) => latency(meanLatencyMs),
    },
  ];
}

function Figures({ through, report }: { through: Through; report: Report }) {
  const { total, groups, otherCalls } = report;
  const { calls, errors, refusals, meanLatencyMs } = total;
  if (calls === 0) {
    return <Empty card icon={ChartColumn} title="No calls in this period" />;
  }
  return (
    <>
      <Stats
        stats={[
          { label: 'Calls', value: number(calls) },
          { label: 'Errors', value: number(errors), tone: errors > 0 ? 'bad' : undefined },
          { label: 'Refused', value: number(refusals), tone: refusals > 0 ? 'warn' : undefined },
          { label: 'Mean latency', value: latency(meanLatencyMs) },
        ]}
      />
      <Card>
        <BarChart label={`Calls each ${report.interval}`} series={SERIES} bars={barsOf(report)} />
      </Card>
      <TableCard
        label="Busiest"
        columns={columnsOf(through, report)}
        rows={groups}
        rowKey={(group) => JSON.stringify(filtersOf(group))}
      />
      {otherCalls > 0 && (
        <p className="muted">
          Only the {groups.length} busiest are listed. The rest had {plural(otherCalls, 'call')}.
        </p>
      )}
    </>
  );
}

/** The periods of a deleted gateway end with the interval of its deletion, which is `until`. */
export function Usage({ through, until }: { through: Through; until?: string | undefined }) {
  const [params, { bind }] = useParams('interval', 'by');
  const interval = (params.interval || 'hour') as Report['interval'];
  const by = (params.by || 'capability') as NonNullable<Input<'/usage'>['by']>;
  const { ms } = INTERVALS[interval] ?? INTERVALS.hour;
  const to = until && new Date((Math.floor(Date.parse(until) / ms) + 1) * ms).toISOString();
  const usage = useApi(
    '/usage',
    { ...through, to, interval, by, limit: GROUPS_SHOWN },
    { keepPrevious: true },
  );
  return (
    <>
      <div className="row">
        <Segmented label="Period" {...bind('interval')} value={interval} options={INTERVALS} />
        <Filter label="Grouping" {...bind('by')} value={by} options={GROUPINGS} />
        {until && <span className="muted">Up to its deletion</span>}
      </div>
      <Loaded query={usage}>{(report) => <Figures through={through} report={report} />}</Loaded>
    </>
  );
}
