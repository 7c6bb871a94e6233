import { clip } from '../clip.js';
import { makeVisible } from '../review/visible.js';
import {
  byKind,
  KINDS,
  type CapabilityKind,
  type CapabilityRef,
  type ReadDefinition,
  type Reading,
} from './capability.js';
import { fingerprintOf, type Entry } from './definition.js';
import { MAX_ENTRIES, type Page } from './page.js';

const MAX_PAGES = 500;
const MAX_NAME_SHOWN = 100;

/** A capability as a reading saw it. It has no `text` if that may not be recorded. */
export type Sighting =
  ReadDefinition | (CapabilityRef & { fingerprint?: string; text?: undefined });

/** Keeps what a reading sees of the `wanted` capabilities, for the case that the reading fails. */
export function lookOutFor(wanted: readonly CapabilityRef[]) {
  const unseen = byKind(() => new Set<string>());
  for (const { kind, name } of wanted) unseen[kind].add(name);
  const seen: Sighting[] = [];
  return {
    seen,
    /** The digest of the `serverInfo` of the server that is being read, once it has been greeted. */
    serverInfo: undefined as string | undefined,
    /** The credentials that were sent, and the fingerprints of the definitions that hold one. */
    secrets: [] as string[],
    echoes: new Set<string>(),
    awaited: (kind: CapabilityKind): ReadonlySet<string> => unseen[kind],
    awaitsAny: (kind: CapabilityKind) => unseen[kind].size > 0,
    note(sighting: Sighting) {
      if (unseen[sighting.kind].delete(sighting.name)) seen.push(sighting);
    },
  };
}

export type Lookout = ReturnType<typeof lookOutFor>;

export type NextStep =
  { readonly cursor: string } | { readonly reading: Reading } | { readonly overLimit: string };

/**
 * Takes the pages of one kind in order, and says after each how the listing goes on. A listing that
 * has passed a limit goes on only to show `lookout` what that still awaits.
 */
export function startListing(kind: CapabilityKind, lookout: Lookout) {
  const plural = `${KINDS[kind].one.toLowerCase()}s`;
  const tooMany = `The server lists more than ${MAX_ENTRIES} ${plural}.`;
  const field = KINDS[kind].identifier;
  const definitions = new Map<string, ReadDefinition>();
  const skips = new Map<string, number>();
  /** Cursors are kept as hashes, because one can be as long as its page. */
  const cursors = new Set<string>();
  const rounded = new Set<string>();
  let entries = 0;
  let overLimit: string | undefined;

  const skip = (reason: string) => skips.set(reason, (skips.get(reason) ?? 0) + 1);

  function keep(definition: ReadDefinition) {
    const first = definitions.get(definition.name);
    if (first) skip(`repeated ${field}`);
    else definitions.set(definition.name, definition);
    // Exact copies are not counted, so that a page which repeats ends in a warning at any size.
    if (first?.fingerprint !== definition.fingerprint) entries++;
  }

  function add(entry: Entry) {
    if ('definition' in entry) {
      keep(entry.definition);
      if (entry.isRounded) rounded.add(entry.definition.name);
    } else if ('overLimit' in entry) overLimit ??= entry.overLimit;
    else {
      skip(entry.skipped);
      entries++;
    }
    if (entries > MAX_ENTRIES) overLimit ??= tooMany;
  }

  function finish(...warnings: string[]): NextStep {
    if (overLimit) return { overLimit };
    const [first] = [...rounded].sort();
    if (first !== undefined) {
      const others = rounded.size > 1 ? ` and ${rounded.size - 1} more` : '';
      const where = `${KINDS[kind].one} ${makeVisible(clip(first, MAX_NAME_SHOWN))}${others}`;
      warnings.push(`${where}: an integer is too long for a double, and is served rounded.`);
    }
    const sorted = [...definitions.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    const skipped = [...skips]
      .map(([reason, count]) => ({ kind, reason, count }))
      .sort((a, b) => (a.reason < b.reason ? -1 : 1));
    return { reading: { definitions: sorted, skipped, warnings } };
  }

  return {
    isOverLimit: () => overLimit !== undefined,

    addPage(page: Pick<Page, 'length' | 'unreadable' | 'entries'>) {
      if ((page.length ?? 0) > MAX_ENTRIES) overLimit ??= tooMany;
      for (const name of page.unreadable) lookout.note({ kind, name });
      for (const entry of page.entries) {
        if ('definition' in entry) lookout.note(entry.definition);
        if (!overLimit) add(entry);
      }
    },

    next(cursor: string | undefined): NextStep {
      if (cursor === undefined || (overLimit && !lookout.awaitsAny(kind))) return finish();
      const mark = fingerprintOf(cursor);
      if (cursors.has(mark)) {
        return finish(`The server repeated a cursor, so its list of ${plural} may be incomplete.`);
      }
      if (cursors.add(mark).size < MAX_PAGES) return { cursor };
      overLimit ??= `The server lists its ${plural} on more than ${MAX_PAGES} pages.`;
      return finish();
    },
  };
}
