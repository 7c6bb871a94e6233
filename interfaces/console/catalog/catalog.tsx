import { BookOpen, SearchX } from 'lucide-react';
import { useItems, usePages, type CapabilityKind, type CatalogEntry } from '../api.js';
import { descriptionOf, Hints, keyOf, KINDS } from '../ui/capability.js';
import { Filter, SearchBox, useParams, useSettled } from '../ui/filters.js';
import { capabilityCount, plural } from '../ui/format.js';
import { slugOption } from '../ui/options.js';
import { PageHeader } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, TextIn } from '../ui/text.js';
import { DefinitionLink } from './definition-link.js';

const COLUMNS: Column<CatalogEntry>[] = [
  {
    header: 'Capability',
    cell: (entry) => (
      <>
        <DefinitionLink entry={entry} />
        <TextIn as="p" className="muted clamp" text={descriptionOf(entry.definition)} />
      </>
    ),
  },
  {
    header: 'Declares',
    secondary: true,
    cell: ({ definition }) => (
      <span className="row">
        <Hints definition={definition} />
      </span>
    ),
  },
  { header: 'Server', cell: ({ server }) => <span className="mono">{server}</span> },
];

const KIND_OPTIONS = Object.entries(KINDS).map(([value, { many }]) => ({ value, label: many }));

export default function Catalog() {
  const [{ q, server, kind }, { bind }] = useParams('q', 'server', 'kind');
  const query = { q: useSettled(q.trim()), server, kind: kind as CapabilityKind };
  const entries = usePages('/catalog', query, { keepPrevious: true });
  const servers = useItems('/catalog/servers').data ?? [];
  const chosen = servers.find(({ slug }) => slug === server);
  const counted = (chosen ? [chosen] : servers).reduce((sum, each) => sum + each.capabilities, 0);
  const empty =
    q || server || kind ? (
      <Empty icon={SearchX} title="Nothing approved matches" />
    ) : (
      <Empty icon={BookOpen} title="Nothing is approved yet">
        A server’s capabilities appear here once its team has published it and it is approved.
      </Empty>
    );
  return (
    <>
      <PageHeader title="Catalog">
        What is approved right now, and so can be served by any gateway.
      </PageHeader>
      <div className="row">
        <SearchBox label="Search the catalog" {...bind('q')} />
        <Filter
          label="Server"
          all="All servers"
          {...bind('server')}
          options={servers.map(slugOption)}
        />
        <Filter label="Kind" all="Any kind" {...bind('kind')} options={KIND_OPTIONS} />
        {counted > 0 && (
          <span className="push muted small">
            {capabilityCount(counted)}{' '}
            {chosen ? `from the team ${chosen.team}` : `of ${plural(servers.length, 'server')}`}
          </span>
        )}
      </div>
      <TableCard
        title={chosen && <Text>{chosen.name}</Text>}
        description={chosen?.description && <Text>{chosen.description}</Text>}
        label="Catalog"
        rows={entries}
        columns={COLUMNS}
        rowKey={(entry) => `${entry.server} ${keyOf(entry)}`}
        empty={empty}
      />
    </>
  );
}
