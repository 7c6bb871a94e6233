import { elements, members, stringOf, type RawJson } from '../json/raw-json.js';
import { KINDS, type ListedKind } from './capability.js';
import { readEntry, type Entry } from './definition.js';

export const MAX_ENTRIES = 500;

/** The result of a list method. */
export interface PageText {
  readonly kind: ListedKind;
  readonly result: RawJson;
  /** The names to look for even in a page or a list that is too long. */
  readonly awaited: ReadonlySet<string>;
  readonly isOverLimit: boolean;
  /** Whether `_meta.ui` is part of a definition. */
  readonly keepsUi?: boolean | undefined;
}

export interface Page {
  /** How many entries the page has. Undefined if it holds no list. */
  readonly length: number | undefined;
  /** Past a limit, only the first entry of each awaited name. */
  readonly entries: readonly Entry[];
  /** The awaited names whose first entry is past a limit, or has to be skipped. */
  readonly unreadable: readonly string[];
  readonly nextCursor: RawJson | undefined;
}

/** Gives at most 500 entries, however many the page has. */
export function readPage({ kind, result, awaited, isOverLimit, keepsUi }: PageText): Page {
  const { listKey, identifier } = KINDS[kind];
  const fields = members(result);
  // Servers written in Go send an empty list as null.
  const list = fields?.get(listKey) === 'null' ? [] : elements(fields?.get(listKey));
  const readsAll = !isOverLimit && (list?.length ?? 0) <= MAX_ENTRIES;
  const unseen = new Set(awaited);
  const entries: Entry[] = [];
  const unreadable: string[] = [];
  for (const json of list ?? []) {
    const name = stringOf(members(json)?.get(identifier)) ?? '';
    const isAwaited = unseen.delete(name);
    if (!readsAll && !isAwaited) continue;
    const entry = readEntry(kind, json, keepsUi);
    entries.push(entry);
    if (isAwaited && !('definition' in entry)) unreadable.push(name);
  }
  return { length: list?.length, entries, unreadable, nextCursor: fields?.get('nextCursor') };
}
