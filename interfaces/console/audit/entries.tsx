import { Download, Pause, Radio, ScrollText } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import {
  provenUrl,
  queryClient,
  usePages,
  type AuditEntry,
  type Input,
  type Route,
} from '../api.js';
import { Status } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { DialogButton } from '../ui/dialog.js';
import { useParams } from '../ui/filters.js';
import { capitalised } from '../ui/format.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, Time, TitleButton } from '../ui/text.js';
import { EntryDialog } from './entry-dialog.js';
import { EntryFilterBar, listedBy, useEntryFilters } from './entry-filters.js';
import { Export } from './export.js';

/** The tail holds this many entries, and drops the oldest. */
const MOST_FOLLOWED = 500;

interface Tail {
  readonly state: 'connecting' | 'live' | 'stopped';
  /** The entries, newest first. */
  readonly entries: readonly AuditEntry[];
  readonly why?: string;
}

const AT_FIRST: Tail = { state: 'connecting', entries: [] };

const dataOf = (event: MessageEvent<string>): unknown => JSON.parse(event.data);

/** Follows the log while `filters` is given. No entry written after `onReady` is missed. */
function useTail(filters: Input<'/audit/tail'> | undefined, onReady: () => void): Tail | undefined {
  const url = filters && provenUrl('/audit/tail', filters);
  const [tail, setTail] = useState(AT_FIRST);
  const ready = useEffectEvent(onReady);
  useEffect(() => {
    if (url === undefined) return undefined;
    const source = new EventSource(url);
    const change = (changed: Partial<Tail>) => setTail((held) => ({ ...held, ...changed }));
    source.addEventListener('ready', () => {
      change({ state: 'live' });
      ready();
    });
    source.addEventListener('entry', (event: MessageEvent<string>) => {
      const entry = dataOf(event) as AuditEntry;
      setTail((held) => ({ ...held, entries: [entry, ...held.entries].slice(0, MOST_FOLLOWED) }));
    });
    source.addEventListener('end', (event: MessageEvent<string>) => {
      const { code, detail } = dataOf(event) as { code: string; detail: string };
      // The browser reconnects by itself, and another replica carries on from the last entry.
      if (code === 'shutting_down') return;
      source.close();
      change({ state: 'stopped', why: detail });
    });
    source.addEventListener('error', () =>
      change({ state: source.readyState === source.CLOSED ? 'stopped' : 'connecting' }),
    );
    return () => {
      source.close();
      setTail(AT_FIRST);
    };
  }, [url]);
  return url === undefined ? undefined : tail;
}

const columnsOf = (open: (entry: number) => void): Column<AuditEntry>[] => [
  {
    header: 'Entry',
    shrink: true,
    secondary: true,
    cell: ({ index }) => <span className="mono muted">{index}</span>,
  },
  {
    header: 'What happened',
    cell: ({ index, summary, at }) => (
      <>
        <TitleButton onClick={() => open(index)}>
          <Text>{summary}</Text>
        </TitleButton>
        <div className="narrow-only muted small">
          <Time at={at} />
        </div>
      </>
    ),
  },
  {
    header: 'Action',
    secondary: true,
    cell: ({ action }) => <code className="muted nowrap">{action}</code>,
  },
  { header: 'Team', secondary: true, cell: ({ team }) => team },
  {
    header: 'Time',
    end: true,
    secondary: true,
    cell: ({ at }) => <Time at={at} exact muted />,
  },
];

const TAIL_TONES = { connecting: 'warn', live: 'good', stopped: 'bad' } as const;

const TailStatus = ({ tail: { state, why } }: { tail: Tail }) => (
  <span role="status">
    <Status tone={TAIL_TONES[state]}>
      {capitalised(state)}
      {why && `: ${why}`}
    </Status>
  </span>
);

export function Entries() {
  const [filters] = useEntryFilters();
  const [{ live, entry }, { set }] = useParams('live', 'entry');
  const query = listedBy(filters);
  const pages = usePages('/audit', { ...query, order: 'newest' }, { keepPrevious: true });
  // A read that began before the tail did could leave a gap between the two.
  const reread = () =>
    queryClient.cancelQueries({ queryKey: ['/audit' satisfies Route] }).then(() => pages.refetch());
  const tail = useTail(live ? query : undefined, () => void reread());
  const fresh = tail?.entries ?? [];
  // Once the tail has dropped entries, the older pages would follow after a gap.
  const joined = fresh.length < MOST_FOLLOWED;
  const read = joined ? (pages.data ?? []) : [];
  const rows = [...fresh.filter(({ index }) => index > (read[0]?.index ?? -1)), ...read];
  function toggleLive() {
    if (live) void pages.refetch();
    set({ live: live ? '' : 'on' });
  }
  const actions = (
    <>
      {tail && <TailStatus tail={tail} />}
      <Button icon={live ? Pause : Radio} onClick={toggleLive}>
        {live ? 'Stop following' : 'Follow live'}
      </Button>
      <DialogButton label="Export" icon={Download} title="Export the audit log">
        <Export filters={filters} />
      </DialogButton>
    </>
  );
  return (
    <>
      <EntryFilterBar />
      <TableCard
        title="Newest first"
        actions={actions}
        label="Audit entries"
        columns={columnsOf((entry) => set({ entry }))}
        rows={joined ? ({ ...pages, data: pages.data && rows } as typeof pages) : rows}
        rowKey={({ index }) => index}
        empty={<Empty icon={ScrollText} title="No entry matches" />}
      />
      {entry && <EntryDialog index={entry} onClose={() => set({ entry: '' })} />}
    </>
  );
}
