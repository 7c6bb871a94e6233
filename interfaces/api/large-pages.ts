import { paced } from '../../application/main-thread.js';

/** A page ends early once its JSON is about this long. */
const MAX_PAGE_CHARACTERS = 2_000_000;

/** As many of `sized` as fit a page, and always at least one. */
export async function pageful<Item extends { size: number }>(
  sized: AsyncIterable<Item>,
  besides = (_: Item) => 0,
) {
  const items: Item[] = [];
  let characters = 0;
  for await (const item of sized) {
    items.push(item);
    characters += item.size + besides(item);
    if (characters > MAX_PAGE_CHARACTERS) break;
  }
  return items;
}

/** Each of `rows` with its text as a `definition`, for as long as the caller reads on. */
export async function* parsedDefinitions<Row extends { text: string }>(rows: readonly Row[]) {
  for await (const row of paced('pages of definitions', rows)) {
    yield { ...row, definition: JSON.parse(row.text) as unknown, size: row.text.length };
  }
}
