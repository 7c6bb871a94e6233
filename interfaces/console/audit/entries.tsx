import { Download, ScrollText } from 'lucide-react';
import { usePages, type AuditEntry } from '../api.js';
import { DialogButton } from '../ui/dialog.js';
import { useParams } from '../ui/filters.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, Time, TitleButton } from '../ui/text.js';
import { EntryDialog } from './entry-dialog.js';
import { EntryFilterBar, listedBy, useEntryFilters } from './entry-filters.js';
import { Export } from './export.js';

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

export function Entries() {
  const [filters] = useEntryFilters();
  const [{ entry }, { set }] = useParams('entry');
  const query = listedBy(filters);
  const pages = usePages('/audit', { ...query, order: 'newest' }, { keepPrevious: true });
  const actions = (
    <DialogButton label="Export" icon={Download} title="Export the audit log">
      <Export filters={filters} />
    </DialogButton>
  );
  return (
    <>
      <EntryFilterBar />
      <TableCard
        title="Newest first"
        description="Entries appear here live, as they are written."
        actions={actions}
        label="Audit entries"
        columns={columnsOf((entry) => set({ entry }))}
        rows={pages}
        rowKey={({ index }) => index}
        empty={<Empty icon={ScrollText} title="No entry matches" />}
      />
      {entry && <EntryDialog index={entry} onClose={() => set({ entry: '' })} />}
    </>
  );
}
