import { Activity } from 'lucide-react';
import { failureLabel, REQUIRES_SIGN_IN } from '../../../domain/health/failure.js';
import { useApi, type Check, type Server } from '../api.js';
import { Status } from '../ui/badge.js';
import { BarChart } from '../ui/chart.js';
import { dateTime, duration, plural } from '../ui/format.js';
import { Card, Stats } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { TextIn, Time } from '../ui/text.js';
import { OverdueNotice, ServerTrouble } from './notices.js';

const TRIGGERS: Record<Check['trigger'], string> = {
  scheduled: 'Schedule',
  manual: 'Test',
  refresh: 'Refresh',
  register: 'Registration',
  edit: 'Edit',
};

const SERIES = [
  { name: 'Ok', tone: 'good' },
  { name: 'Failed', tone: 'bad' },
] as const;

const outcomeOf = ({ error, requiresSignIn }: Check) =>
  error ? failureLabel(error) : requiresSignIn ? REQUIRES_SIGN_IN : 'Ok';

const COLUMNS: Column<Check>[] = [
  { header: 'Time', shrink: true, cell: ({ at }) => <Time at={at} /> },
  {
    header: 'Result',
    cell: (check) => (
      <Status tone={check.ok ? 'good' : 'bad'}>
        {outcomeOf(check)}
        {check.error && (
          <TextIn as="span" className="muted small clamp" text={check.error.message} />
        )}
      </Status>
    ),
  },
  { header: 'Trigger', secondary: true, cell: ({ trigger }) => TRIGGERS[trigger] },
  { header: 'HTTP', secondary: true, end: true, cell: ({ httpStatus }) => httpStatus },
  { header: 'Latency', end: true, shrink: true, cell: ({ latencyMs }) => duration(latencyMs) },
];

function Summary({ checks }: { checks: readonly Check[] }) {
  const latencies = checks
    .flatMap(({ ok, latencyMs }) => (ok ? latencyMs : []))
    .sort((a, b) => a - b);
  const passed = latencies.length;
  const percentile = (share: number) => {
    const latency = latencies[Math.ceil(share * passed) - 1];
    return latency === undefined ? '–' : duration(latency);
  };
  const bars = checks.toReversed().map((check) => ({
    label: dateTime(check.at),
    values: check.ok ? [check.latencyMs, 0] : [0, check.latencyMs],
    flagged: !check.ok,
    note: `${outcomeOf(check)}, ${duration(check.latencyMs)}`,
  }));
  const of = `${passed} of ${plural(checks.length, 'check')}`;
  return (
    <>
      <Stats
        stats={[
          { label: 'Passed', value: `${Math.floor((100 * passed) / checks.length)}%`, note: of },
          { label: 'Median latency', value: percentile(0.5), note: 'of those that passed' },
          { label: '95th percentile', value: percentile(0.95), note: 'of those that passed' },
        ]}
      />
      <Card title="Latency and status">
        <BarChart
          label={`Latency of each check. ${of} passed.`}
          series={SERIES}
          bars={bars}
          format={duration}
        />
      </Card>
    </>
  );
}

export function HealthTab({ server }: { server: Server }) {
  const checks = useApi('/servers/{slug}/checks', { slug: server.slug });
  const empty = <Empty icon={Activity} title="No checks yet" />;
  return (
    <Loaded query={checks}>
      {({ items }) => (
        <>
          <OverdueNotice server={server} />
          <ServerTrouble server={server} />
          {items.length > 0 && <Summary checks={items} />}
          <TableCard label="Checks" columns={COLUMNS} rows={items} empty={empty} />
        </>
      )}
    </Loaded>
  );
}
