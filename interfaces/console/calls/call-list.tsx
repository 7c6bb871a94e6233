import { ArrowLeftRight } from 'lucide-react';
import { Link } from 'wouter';
import { CALL_OUTCOME_LABELS } from '../../../domain/calls/call-record.js';
import { path, usePages, withQuery, type Call } from '../api.js';
import { CallProof } from '../audit/proof.js';
import { CapabilityName } from '../ui/capability.js';
import { Copyable, Fingerprint } from '../ui/code.js';
import { DialogLink } from '../ui/dialog.js';
import { AppliedFilters, Filter, PeriodFilter, useParams } from '../ui/filters.js';
import { duration, plural } from '../ui/format.js';
import { Facts } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';
import { Caller, Outcome, OUTCOMES } from './call-parts.js';

function CallDetails({ call }: { call: Call }) {
  const { at, gateway, server, fingerprint, reason, traceId } = call;
  return (
    <>
      <Facts
        facts={{
          Time: <Time at={at} exact />,
          Caller: (
            <span className="row">
              <span>
                <Caller {...call} />
              </span>
              <Link href={withQuery('/audit/calls', { caller: call.callerId })}>Their calls</Link>
            </span>
          ),
          Gateway: (
            <span className="row">
              {gateway}
              <Link href={withQuery(path`/gateways/${gateway}/past`, { at })}>
                What it could serve then
              </Link>
            </span>
          ),
          Server: server ?? undefined,
          'Definition served': fingerprint ? (
            <span className="row">
              <Fingerprint value={fingerprint} />
              <Link href={withQuery('/audit/calls', { fingerprint })}>Every call under it</Link>
            </span>
          ) : (
            'None'
          ),
          Outcome: CALL_OUTCOME_LABELS[call.outcome],
          Reason: reason !== null && <Text mono>{reason}</Text>,
          Latency: duration(call.latencyMs),
          Size: `${plural(call.requestBytes, 'byte')} in, ${plural(call.responseBytes, 'byte')} out`,
          Trace: traceId !== null && <Copyable text={traceId} label="trace id" />,
          Id: <Copyable text={call.id} label="call id" />,
        }}
      />
      <CallProof id={call.id} />
    </>
  );
}

const columnsFor = (gateway: string | undefined): (Column<Call> | false)[] => [
  {
    header: 'Called',
    cell: (call) => (
      <DialogLink title={call.name} label={<CapabilityName kind={call.kind} name={call.name} />}>
        <CallDetails call={call} />
      </DialogLink>
    ),
  },
  { header: 'Caller', secondary: true, cell: (call) => <Caller {...call} /> },
  !gateway && {
    header: 'Gateway',
    secondary: true,
    cell: (call) => <span className="mono">{call.gateway}</span>,
  },
  {
    header: 'Outcome',
    cell: ({ outcome, at }) => (
      <>
        <Outcome outcome={outcome} />
        <div className="narrow-only muted small">
          <Time at={at} />
        </div>
      </>
    ),
  },
  { header: 'Latency', secondary: true, end: true, cell: ({ latencyMs }) => duration(latencyMs) },
  {
    header: 'Time',
    secondary: true,
    end: true,
    cell: ({ at }) => <Time at={at} exact muted />,
  },
];

/** The calls through one gateway, or all that the caller may read. */
export function CallList({ gateway }: { gateway?: string }) {
  const [chosen, { set, bind }] = useParams('outcome', 'from', 'to');
  const [followed, { set: drop }] = useParams('server', 'capability', 'caller', 'fingerprint');
  const filters = { ...chosen, ...followed, outcome: chosen.outcome as Call['outcome'] };
  const calls = usePages('/calls', { ...filters, gateway }, { keepPrevious: true });
  const title = Object.values(filters).some(Boolean) ? 'No call matches' : 'No calls yet';
  return (
    <>
      <div className="row">
        <Filter label="Outcome" all="Any outcome" {...bind('outcome')} options={OUTCOMES} />
        <PeriodFilter from={chosen.from} to={chosen.to} onChange={set} />
        <AppliedFilters values={followed} onChange={drop} />
      </div>
      <TableCard
        label="Calls"
        rows={calls}
        columns={columnsFor(gateway)}
        empty={
          <Empty icon={ArrowLeftRight} title={title}>
            Each call is recorded with the definition that it was served under, and never with its
            arguments or its result.
          </Empty>
        }
      />
    </>
  );
}
