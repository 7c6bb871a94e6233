import type { ReactNode } from 'react';
import type { Pages } from '../api/queries.js';
import { classes } from './classes.js';
import { MorePages, useGradually } from './more.js';
import { Loaded, type Loadable } from './states.js';

export interface Column<Row> {
  readonly header: string;
  readonly cell: (row: Row) => ReactNode;
  /** The header is for screen readers only, as over a column of buttons. */
  readonly unlabelled?: boolean;
  /** Left out on a narrow screen. */
  readonly secondary?: boolean;
  /** Aligned to the end, as numbers and buttons are. */
  readonly end?: boolean;
  /** No wider than its content. */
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
  readonly rowKey: (row: Row) => string | number;
  readonly empty: ReactNode;
}

const look = <Row,>({ secondary, end, shrink }: Column<Row>) =>
  classes(secondary && 'secondary', end && 'end', shrink && 'shrink');

/** Belongs in a flush `Card`. Thousands of rows are drawn as they are scrolled to. */
export function Table<Row>(props: TableProps<Row> & { rows: readonly Row[] }) {
  const { label, rows, rowKey, empty } = props;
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
            {shown.map((row) => (
              <tr key={rowKey(row)}>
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

interface LoadedTableProps<Row> extends TableProps<Row> {
  readonly query: Loadable<readonly Row[]>;
  readonly where?: (row: Row) => boolean;
}

/** A table of `useItems`, with its loading, empty and error states. */
export const LoadedTable = <Row,>({ query, where, ...table }: LoadedTableProps<Row>) => (
  <Loaded query={query}>
    {(rows) => <Table {...table} rows={where ? rows.filter(where) : rows} />}
  </Loaded>
);

/** A table of `usePages`, with its loading, empty and error states. */
export const PagedTable = <Row,>({ pages, ...table }: TableProps<Row> & { pages: Pages<Row> }) => (
  <Loaded query={pages}>
    {(rows) => (
      <>
        <Table {...table} rows={rows} />
        <MorePages pages={pages} />
      </>
    )}
  </Loaded>
);
