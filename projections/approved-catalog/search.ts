const SEARCHED_FIELDS = ['name', 'title', 'description', 'uri', 'uriTemplate'];

/** The form in which both definitions and queries are compared. SQL text cannot hold a NUL. */
export const folded = (text: string) =>
  text.toWellFormed().normalize('NFKC').toLowerCase().replaceAll('\0', ' ');

/** The words by which a definition can be found. */
export function searchable(text: string): string {
  const definition = JSON.parse(text) as Record<string, unknown>;
  const values = SEARCHED_FIELDS.map((field) => definition[field]);
  return folded(values.filter((value) => typeof value === 'string').join('\n'));
}
