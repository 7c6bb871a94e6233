import { BookOpen, SearchX } from 'lucide-react';
import { Link } from 'wouter';
import {
  path,
  useFirstPage,
  useItems,
  usePages,
  withQuery,
  type CapabilityKind,
  type CatalogEntry,
} from '../api.js';
import { BlockedHere } from '../servers/blocks.js';
import { TroubleStatus } from '../servers/trouble.js';
import { createStore } from '../store.js';
import { CapabilityName, descriptionOf, Hints, keyOf, KINDS, titleOf } from '../ui/capability.js';
import { Filter, SearchBox, useParams, useSettled } from '../ui/filters.js';
import { capabilityCount, plural } from '../ui/format.js';
import { slugOption } from '../ui/options.js';
import { PageHeader } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { Text, TextIn } from '../ui/text.js';

/** The search that led to a capability's page, whose own address is the same for everybody. */
export const lastSearch = createStore('');

function EntryLink({ server, kind, name, definition }: CatalogEntry) {
  const href = withQuery(path`/catalog/${server}/${kind}`, { name });
  return (
    <span className="row">
      <Link className="title-link" href={href} onClick={() => lastSearch.set(location.search)}>
        <CapabilityName kind={kind} name={name} />
      </Link>
      <Text>{titleOf(definition)}</Text>
    </span>
  );
}

const COLUMNS: Column<CatalogEntry>[] = [
  {
    header: 'Capability',
    cell: (entry) => (
      <>
        <EntryLink {...entry} />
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
  {
    header: 'Server',
    cell: ({ server, trouble }) => (
      <>
        <div className="mono">{server}</div>
        {trouble && <TroubleStatus trouble={trouble} />}
      </>
    ),
  },
];

const KIND_OPTIONS = Object.entries(KINDS).map(([value, { many }]) => ({ value, label: many }));

export function Catalog() {
  const [{ q, server, kind }, { bind }] = useParams('q', 'server', 'kind');
  const query = { q: useSettled(q.trim()), server, kind: kind as CapabilityKind };
  const entries = usePages('/catalog', query, { keepPrevious: true });
  const servers = useItems('/catalog/servers').data ?? [];
  const chosen = servers.find(({ slug }) => slug === server);
  const counted = useFirstPage('/catalog', query, { keepPrevious: true });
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
        <span className="push muted small" role="status">
          {counted &&
            (query.q ? plural(counted.total, 'match', 'matches') : capabilityCount(counted.total))}
          {chosen && ` from the team ${chosen.team}`}
          {counted?.indexing && ' so far. New approvals are being indexed: search again shortly.'}
        </span>
      </div>
      <BlockedHere blocks={counted?.blocks ?? []} />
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
