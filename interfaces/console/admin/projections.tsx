import { api, useApi, type Projection } from '../api.js';
import { Status } from '../ui/badge.js';
import { ConfirmButton } from '../ui/dialog.js';
import { capitalised, duration, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text, TextIn, Time } from '../ui/text.js';

const TONES = { current: 'good', behind: 'warn', halted: 'bad' } as const;

/** Rebuilds one projection or, without `name`, all of them. */
const Rebuild = ({ name }: { name?: string }) => (
  <ConfirmButton
    label={name ? 'Rebuild' : 'Rebuild all'}
    title={`Rebuild ${name ?? 'every projection'}?`}
    action={() => api.post('/projections/rebuild', { body: { names: name ? [name] : undefined } })}
    success="Rebuild started"
  >
    New tables are filled from the event log beside the live ones, which are served meanwhile. The
    database needs room for the second copy.
  </ConfirmButton>
);

const Reason = ({ error }: { error: string | null }) =>
  error && <TextIn as="div" className="muted small" text={error} />;

const Finished = ({ requestedAt, finishedAt, events }: NonNullable<Projection['lastRebuild']>) => (
  <div className="muted small">
    Rebuild finished <Time at={finishedAt} />: {plural(events, 'event')} in{' '}
    {duration(Date.parse(finishedAt) - Date.parse(requestedAt))}
  </div>
);

const COLUMNS: Column<Projection>[] = [
  { header: 'Projection', cell: ({ name }) => <code>{name}</code> },
  {
    header: 'State',
    cell: ({ state, error, rebuild, lastRebuild }) => (
      <>
        <Status tone={TONES[state]}>{capitalised(state)}</Status>
        <Reason error={error} />
        {!rebuild && lastRebuild && <Finished {...lastRebuild} />}
        {rebuild && (
          <div>
            <Status tone={rebuild.error ? 'bad' : 'info'}>
              {rebuild.error ? 'Rebuild stopped' : 'Rebuilding'}: {plural(rebuild.events, 'event')}
            </Status>
            <Reason error={rebuild.error} />
          </div>
        )}
      </>
    ),
  },
  {
    header: 'Lag',
    end: true,
    secondary: true,
    cell: ({ lagSeconds }) => (lagSeconds === null ? 'Never current' : duration(lagSeconds * 1000)),
  },
  { header: 'Version', end: true, secondary: true, cell: ({ version }) => version },
];

const REBUILDING = actionsColumn<Projection>(
  ({ name, rebuild }) => (!rebuild || rebuild.error) && <Rebuild name={name} />,
);

export function Projections({ mayManage }: { mayManage: boolean }) {
  const statuses = useApi('/projections');
  return (
    <>
      {statuses.isRefetchError && (
        <Notice tone="bad" title="These states are out of date">
          <Text>{statuses.error.message}</Text>
        </Notice>
      )}
      <TableCard
        title="Projections"
        description="The read models, each built from the event log. A lag of up to 3 seconds is normal. Gateways depend only on approved-catalog and access."
        actions={mayManage && <Rebuild />}
        rows={{ ...statuses, data: statuses.data?.items }}
        columns={[...COLUMNS, mayManage && REBUILDING]}
        rowKey={({ name }) => name}
      />
    </>
  );
}
