// The lists of a server's form: its secrets, and its plain parameters and headers.
import { mergeByKey } from '../../../../domain/merge.js';
import { placeKey, secretPlaces } from '../../../../domain/server/settings.js';
import type { Server } from '../../api.js';
import { listChange } from '../../ui/edits.js';
import { fieldError } from '../../ui/form.js';

export interface Row {
  readonly name: string;
  readonly in: 'header' | 'query';
  readonly value: string;
}

/** A secret's row has no value until one is typed. */
export const secretRows = (auth: Server['auth'] | undefined): Row[] =>
  auth?.mode === 'header'
    ? secretPlaces(auth).map((place) => ({ name: place.name, in: place.in ?? 'header', value: '' }))
    : [{ name: 'Authorization', in: 'header', value: '' }];

export function secretAuthOf(rows: readonly Row[]) {
  const [first, ...more] = rows.map((row) => ({ ...row, value: row.value || undefined }));
  if (first === undefined) throw fieldError('secrets', 'add a secret, or choose another mode');
  return { mode: 'header', ...first, more } as const;
}

/** The API has the first secret in `auth` itself, and the rest in `auth.more`. */
export const locateSecret = (field: string) =>
  field
    .replace(/^auth\.(name|value)$/, 'secrets.0.$1')
    .replace(/^auth\.more\.(\d+)/, (_, index: string) => `secrets.${Number(index) + 1}`);

export const plainRows = (where: Row['in'], entries: Readonly<Record<string, string>>): Row[] =>
  Object.entries(entries).map(([name, value]) => ({ name, in: where, value }));

/** A row that was left empty counts for nothing. */
export function entriesOf(field: 'query' | 'headers', rows: readonly Row[]) {
  const filled = rows
    .map((row) => ({ ...row, name: row.name.trim() }))
    .filter(({ name, value }) => name !== '' || value !== '');
  const keys = filled.map(placeKey);
  const repeat = filled.find((row, index) => keys.indexOf(placeKey(row)) < index);
  if (repeat) throw fieldError(`${field}.${repeat.name}`, 'this name is given twice');
  return Object.fromEntries(filled.map(({ name, value }) => [name, value]));
}

const said = (rows: readonly Row[]) =>
  rows.map(({ name, value }) => (value === '' ? name : `${name}=${value}`));

const byName = {
  merge: mergeByKey<Row>(placeKey),
  describe: (before: Row[], after: Row[]) => listChange(said(before), said(after)) || 'rearranged',
};

export const ROW_MERGINGS = { secrets: byName, query: byName, headers: byName };
