import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import { isFound, SearchBox, useParams } from './filters.js';
import { capitalised } from './format.js';
import { Empty, type Loadable } from './states.js';
import { TableCard, type Column } from './table.js';

interface SearchedTableProps<Row> {
  /** What one row is, such as "server". */
  readonly noun: string;
  readonly rows: Loadable<readonly Row[]>;
  readonly columns: readonly Column<Row>[];
  /** The text that the search looks in. */
  readonly textOf: (row: Row) => string;
  readonly filters?: ReactNode;
  readonly where?: (row: Row) => boolean;
  /** What is shown while there are no rows at all. */
  readonly children: ReactNode;
}

/** The list on a section's first page, under a search box whose text is in the address. */
export function SearchedTable<Row extends { slug: string }>(props: SearchedTableProps<Row>) {
  const { noun, rows, columns, textOf, filters, where = () => true, children } = props;
  const [{ q }, { bind }] = useParams('q');
  return (
    <>
      <div className="row">
        <SearchBox label={`Search ${noun}s`} {...bind('q')} />
        {filters}
      </div>
      <TableCard
        label={`${capitalised(noun)}s`}
        rows={rows}
        columns={columns}
        where={(row) => where(row) && isFound(q, textOf(row))}
        rowKey={({ slug }) => slug}
        empty={rows.data?.length ? <Empty icon={SearchX} title={`No ${noun} matches`} /> : children}
      />
    </>
  );
}
