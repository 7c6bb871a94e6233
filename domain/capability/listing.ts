import type { RawJson } from '../json/raw-json.js';
import type { CapabilityKind, Definition, Reading } from './capability.js';
import { fingerprintOf, IDENTIFIER_FIELDS, readEntry } from './definition.js';

const MAX_ENTRIES = 500;
const MAX_PAGES = 500;

export type NextStep =
  { readonly cursor: string } | { readonly reading: Reading } | { readonly overLimit: string };

/** Takes the pages of one kind in order, and says after each how the listing goes on. */
export function startListing(kind: CapabilityKind) {
  const plural = `${kind.replace('_', ' ')}s`;
  const tooMany = { overLimit: `The server lists more than ${MAX_ENTRIES} ${plural}.` };
  const definitions = new Map<string, Definition>();
  const skips = new Map<string, number>();
  /** Hashed, because a cursor can be as long as its page. */
  const cursors = new Set<string>();
  let entries = 0;

  const skip = (reason: string) => skips.set(reason, (skips.get(reason) ?? 0) + 1);

  function keep(definition: Definition) {
    const first = definitions.get(definition.name);
    if (first) skip(`repeated ${IDENTIFIER_FIELDS[kind]}`);
    else definitions.set(definition.name, definition);
    // Exact copies are not counted, so that a page which repeats ends in a warning at any size.
    if (first?.fingerprint !== definition.fingerprint) entries++;
  }

  const finish = (...warnings: string[]): NextStep => ({
    reading: {
      definitions: [...definitions.values()].sort((a, b) => (a.name < b.name ? -1 : 1)),
      skipped: [...skips]
        .map(([reason, count]) => ({ kind, reason, count }))
        .sort((a, b) => (a.reason < b.reason ? -1 : 1)),
      warnings,
    },
  });

  return function addPage(page: readonly RawJson[], nextCursor: string | undefined): NextStep {
    if (page.length > MAX_ENTRIES) return tooMany;
    for (const json of page) {
      const entry = readEntry(kind, json);
      if ('overLimit' in entry) return entry;
      if ('definition' in entry) keep(entry.definition);
      else {
        skip(entry.skipped);
        entries++;
      }
    }
    if (entries > MAX_ENTRIES) return tooMany;
    if (nextCursor === undefined) return finish();
    const mark = fingerprintOf(nextCursor);
    if (cursors.has(mark)) {
      return finish(`The server repeated a cursor, so its list of ${plural} may be incomplete.`);
    }
    if (cursors.add(mark).size >= MAX_PAGES) {
      return { overLimit: `The server lists its ${plural} on more than ${MAX_PAGES} pages.` };
    }
    return { cursor: nextCursor };
  };
}
