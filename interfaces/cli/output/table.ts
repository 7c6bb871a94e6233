import stringWidth from 'string-width';
import { paint, render, type Line } from './text.js';

/** A cell wider than this overflows its own row and does not widen the others. */
const MAX_COLUMN_WIDTH = 60;
const GAP = 2;

type Cell = Line | number | boolean | null | undefined;

/** A table's headings, each with the function that gives its cell. */
export type Columns<Row> = Readonly<Record<string, (row: Row) => Cell>>;

type CellField<Row> = { [Key in keyof Row]-?: Row[Key] extends Cell ? Key : never }[keyof Row];

/** Columns that show fields of a row as they are, under the fields' own names. */
export const plainColumns = <Row>(...names: NoInfer<CellField<Row>>[]): Columns<Row> =>
  Object.fromEntries(names.map((name) => [name, (row: Row) => row[name] as Cell]));

function lineOf(cell: Cell): Line {
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return typeof cell === 'number' ? String(cell) : (cell ?? '-');
}

function align(rows: readonly (readonly Line[])[]): Line[] {
  const measured = rows.map((row) =>
    row.map((cell) => ({ cell, width: stringWidth(render(cell)) })),
  );
  const widths: number[] = [];
  for (const row of measured) {
    row.forEach(({ width }, at) => {
      widths[at] = Math.max(widths[at] ?? 0, width > MAX_COLUMN_WIDTH ? 0 : width);
    });
  }
  return measured.map((row) => {
    const last = row.findLastIndex(({ width }) => width > 0);
    return row.slice(0, last + 1).map(({ cell, width }, at) => {
      const padding = Math.max(0, (widths[at] ?? 0) - width) + GAP;
      return at === last ? cell : [cell, ' '.repeat(padding)];
    });
  });
}

/** A table whose columns are aligned by the width at which each cell is drawn, once escaped. */
export function table<Row>(rows: readonly Row[], columns: Columns<Row>): Line[] {
  const headings = Object.keys(columns).map((heading) => paint('bold', heading.toUpperCase()));
  const cells = Object.values(columns);
  return align([headings, ...rows.map((row) => cells.map((cell) => lineOf(cell(row))))]);
}

/** Labels beside their values. A label with no value is left out. */
export const fields = (values: Readonly<Record<string, Cell>>): Line[] =>
  align(
    Object.entries(values)
      .filter(([, value]) => value !== undefined && value !== null)
      .map(([label, value]) => [paint('dim', label), lineOf(value)]),
  );
