import { stringify } from 'csv-stringify/sync';
import { clip } from '../../../domain/clip.js';
import type { EntryView } from './entry-views.js';

/** In code points, of two units at most. Past 32,767 units a spreadsheet spills into new cells. */
const MAX_CELL = 16_000;

const json = (value: unknown) => (value === undefined ? undefined : JSON.stringify(value));

const COLUMNS: Record<string, (entry: EntryView) => string | undefined> = {
  index: ({ index }) => String(index),
  at: ({ at }) => at,
  actor: ({ actor }) => actor,
  actor_name: ({ actorName }) => actorName,
  action: ({ action }) => action,
  target_type: ({ target }) => target.type,
  target_id: ({ target }) => target.id,
  target_name: ({ target, targetName }) => target.slug ?? targetName,
  team: ({ team }) => team,
  server: ({ server }) => server,
  request_id: ({ requestId }) => requestId,
  before: ({ before }) => json(before),
  after: ({ after }) => json(after),
  summary: ({ summary }) => summary,
  actor_label: ({ actorLabel }) => actorLabel,
  target_label: ({ targetLabel }) => targetLabel,
};

/** Where the list separator is a semicolon, a spreadsheet starts a cell after each one. */
function cell(text = '') {
  const defused = text.replace(/;(?=[\s"\\]*[=+\-@])/g, ";'");
  const clipped = clip(defused, MAX_CELL);
  return clipped === defused ? defused : `${clipped}… (cut short)`;
}

const OPTIONS = {
  record_delimiter: 'windows',
  escape_formulas: true,
  quoted_match: /[\r\n]/,
} as const;

/** The byte order mark makes spreadsheets read it as UTF-8. */
export const CSV_HEADER = stringify([Object.keys(COLUMNS)], { ...OPTIONS, bom: true });

export const csvRows = (entries: readonly EntryView[]) =>
  stringify(
    entries.map((entry) => Object.values(COLUMNS).map((of) => cell(of(entry)))),
    OPTIONS,
  );
