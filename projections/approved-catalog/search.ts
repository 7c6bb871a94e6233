import { KINDS } from '../../domain/capability/capability.js';

const IDENTIFIERS = Object.values(KINDS).map(({ identifier }) => identifier);
const SEARCHED_FIELDS = [...new Set(['name', 'title', 'description', ...IDENTIFIERS])];

/** The form in which both definitions and queries are compared. SQL text cannot hold a NUL. */
export const folded = (text: string) =>
  text.toWellFormed().normalize('NFKC').toLowerCase().replaceAll('\0', ' ');

/** The words by which a definition can be found. */
export function searchable(text: string): string {
  const definition = JSON.parse(text) as Record<string, unknown>;
  const values = SEARCHED_FIELDS.map((field) => definition[field]);
  return folded(values.filter((value) => typeof value === 'string').join('\n'));
}
