import { SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Pages } from '../api.js';
import { isFound, SearchBox, useParams } from './filters.js';
import { capitalised, classes } from './format.js';
import { Card, type CardProps } from './page.js';
import { Empty, Loaded, MorePages, useGradually, type Loadable } from './states.js';

export interface Column<Row> {
  readonly header: string;
  readonly cell: (row: Row) => ReactNode;
  /** The header is for screen readers only, as over a column of buttons. */
  readonly unlabelled?: boolean;
  /** The column is left out on a narrow screen. */
  readonly secondary?: boolean;
  /** The column is aligned to the end, as numbers and buttons are. */
  readonly end?: boolean;
  /** The column is no wider than its content. */
  readonly shrink?: boolean;
}

export const actionsColumn = <Row,>(buttons: (row: Row) => ReactNode): Column<Row> => ({
  header: 'Actions',
  unlabelled: true,
  end: true,
  shrink: true,
  cell: (row) => <span className="row">{buttons(row)}</span>,
});

interface TableProps<Row> {
  readonly label: string;
  /** A false entry is a column that is not offered. */
  readonly columns: readonly (Column<Row> | false)[];
  /** Without this, rows are told apart by their `id`, or else by their place. */
  readonly rowKey?: (row: Row) => string | number;
  readonly empty?: ReactNode;
}

const look = <Row,>({ secondary, end, shrink }: Column<Row>) =>
  classes(secondary && 'secondary', end && 'end', shrink && 'shrink');

const idOf = (row: unknown) => (row as { id?: string }).id;

/** Thousands of rows are drawn as they are scrolled to. */
function Table<Row>(props: TableProps<Row> & { rows: readonly Row[] }) {
  const { label, rows, rowKey = idOf, empty } = props;
  const { shown, more } = useGradually(rows);
  const columns = props.columns.filter((column) => column !== false);
  if (rows.length === 0) return empty;
  return (
    <>
      <div className="table-scroll" role="group" aria-label={label} tabIndex={0}>
        <table className="table" aria-label={label}>
          <thead>
            <tr>
              {columns.map((column) => (
                <th key={column.header} scope="col" className={look(column)}>
                  <span className={classes(column.unlabelled && 'visually-hidden')}>
                    {column.header}
                  </span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {shown.map((row, index) => (
              <tr key={rowKey(row) ?? index}>
                {columns.map((column) => (
                  <td key={column.header} className={look(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {more}
    </>
  );
}

type TableCardProps<Row> = Omit<TableProps<Row>, 'label'> &
  Pick<CardProps, 'title' | 'description' | 'actions'> &
  ({ readonly label: string } | { readonly title: string; readonly label?: never }) & {
    /** The rows, or a query for them, whose loading and error states are then shown. */
    readonly rows: readonly Row[] | Loadable<readonly Row[]> | Pages<Row>;
    readonly where?: (row: Row) => boolean;
  };

/** A card that holds a table and nothing else. Its title is the table's label by default. */
export function TableCard<Row>(props: TableCardProps<Row>) {
  const { title, description, actions, label, rows, where, ...table } = props;
  const draw = (all: readonly Row[]) => (
    <>
      <Table {...table} label={label ?? title} rows={where ? all.filter(where) : all} />
      {'fetchNextPage' in rows && <MorePages pages={rows} />}
    </>
  );
  return (
    <Card flush {...{ title, description, actions }}>
      {'refetch' in rows ? <Loaded query={rows}>{draw}</Loaded> : draw(rows)}
    </Card>
  );
}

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
