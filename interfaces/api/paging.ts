import { z } from 'zod';
import { firstOf } from '../../domain/sorted-map.js';

export const PAGE_SIZE = { default: 100, max: 500 } as const;

export const cursorOf = (key: unknown) => Buffer.from(JSON.stringify(key)).toString('base64url');

function decode(cursor: string): unknown {
  try {
    return JSON.parse(Buffer.from(cursor, 'base64url').toString());
  } catch {
    return undefined;
  }
}

/** The query fields of a list whose cursor holds a `key`: the sort key of the last item seen. */
export const pageQuery = <Key extends z.ZodType>(key: Key) => ({
  limit: z.coerce.number().int().min(1).max(PAGE_SIZE.max).default(PAGE_SIZE.default),
  cursor: z
    .string()
    .transform((cursor, context): z.output<Key> => {
      const parsed = key.safeParse(decode(cursor));
      if (parsed.success) return parsed.data;
      context.addIssue('is not a cursor of this list: pass back `next` as it was given');
      return z.NEVER;
    })
    .optional(),
});

export const pageOf = <Item extends z.ZodType>(item: Item) =>
  z.object({ items: z.array(item), next: z.string().nullable() });

/** Cuts `rows` to a page. Fetch `limit + 1` of them, so that the last page is known as such. */
export function page<Row>(rows: readonly Row[], limit: number, keyOf: (row: Row) => unknown) {
  const items = rows.slice(0, limit);
  const last = rows.length > limit ? items.at(-1) : undefined;
  const next = last === undefined ? null : cursorOf(keyOf(last));
  return { items, next };
}

/** A page of `rows`, which begin after the cursor and are in order. Only the page is looked at. */
export const pageInOrder = <Row>(
  rows: Iterable<Row>,
  limit: number,
  keyOf: (row: Row) => string,
  isListed?: (row: Row) => boolean,
) => page(firstOf(rows, limit + 1, isListed), limit, keyOf);

/** A page of a short list that is held in memory, in the order of its text keys. */
export function pageInMemory<Row>(
  rows: Iterable<Row>,
  { cursor, limit }: { cursor?: string | undefined; limit: number },
  keyOf: (row: Row) => string,
) {
  const later = [...rows].filter((row) => cursor === undefined || keyOf(row) > cursor);
  later.sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  return page(later, limit, keyOf);
}
