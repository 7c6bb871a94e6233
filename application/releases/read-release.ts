import { isUtf8 } from 'node:buffer';
import { MIB } from '../../domain/bytes.js';
import { isPageUri, MAX_PAGES, PIN_KEY } from '../../domain/capability/apps.js';
import {
  INSTRUCTIONS,
  isProvisional,
  KINDS,
  refInWords,
  type Listed,
  type ListedKind,
  type Reading,
} from '../../domain/capability/capability.js';
import { readEntry, textOf, withPin, type Entry } from '../../domain/capability/definition.js';
import { lookOutFor, startListing } from '../../domain/capability/listing.js';
import { clip } from '../../domain/clip.js';
import { isRecord, memberOf } from '../../domain/json/parsed-json.js';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { invalid, Refusal } from '../../domain/refusal.js';
import type { Span } from '../../domain/release/release-file.js';
import { blockOn } from '../../domain/server/blocks.js';
import { keysIn } from '../../domain/server/header-rules.js';
import type { Server } from '../../domain/server/server.js';
import { headerValueOf } from '../servers/target.js';
import type { Services } from '../services.js';

const BYTE_ORDER_MARK = Buffer.from('\ufeff');
const HOLDS_SECRET = "holds the server's own credential, which must not be recorded";
const WARNINGS = { count: 10, length: 1500 };
const UNPINNED = 'is a page without its pin. Take the snapshot with --apps';

const tooHard = () =>
  new Refusal('too_large', 'too_large', 'Reading the release took too long, or too much memory.');

/** Cuts `spans` into runs of about the size of a server's page. */
function* runsOf(spans: readonly Span[]) {
  for (let from = 0, to = 1; from < spans.length; to++) {
    if (to < spans.length && (spans[to]?.[1] ?? 0) - (spans[from]?.[0] ?? 0) <= MIB) continue;
    yield { from, run: spans.slice(from, to) };
    from = to;
  }
}

/** Nobody can be asked for the page, so a release brings the pin that a reading would make. */
function pinned(entry: Entry, json: RawJson, field: string): Entry {
  if (!('definition' in entry) || !isPageUri(entry.definition.name)) return entry;
  const pin = memberOf(memberOf(JSON.parse(json), '_meta'), PIN_KEY);
  if (!isRecord(pin)) throw invalid(field, UNPINNED);
  return withPin(entry.definition, pin);
}

/** Warns of what no approval would get served. */
function neverServed(server: Server, judged: readonly Listed[]) {
  const warnings = judged.flatMap((each) => {
    const why = blockOn(server, each) ? 'it is blocked' : !isProvisional(each) && each.invalid;
    return why ? clip(`The ${refInWords(each)} would not be served: ${why}`, WARNINGS.length) : [];
  });
  const more = warnings.length - WARNINGS.count;
  return more > 0 ? [...warnings.slice(0, WARNINGS.count), `Nor would ${more} more.`] : warnings;
}

/**
 * Reads the body of a release as a refresh would read the server, by its settings and limits. It
 * gives the other members of the body as `fields`, and stores nothing.
 */
export async function readRelease(
  { textWork, secrets: stored, connections, judge }: Services,
  server: Server,
  body: Buffer,
) {
  const bytes = body.subarray(
    BYTE_ORDER_MARK.equals(body.subarray(0, BYTE_ORDER_MARK.length)) ? BYTE_ORDER_MARK.length : 0,
  );
  if (!isUtf8(bytes)) throw invalid('body', 'is not UTF-8');
  const { value: parts } = await textWork.run(server.id, 'splitRelease', bytes);
  if (parts === undefined) throw tooHard();
  if ('field' in parts) throw invalid(parts.field, parts.message);
  const secrets = keysIn((await headerValueOf(stored, server)) ?? '');

  async function readList(kind: ListedKind, spans: readonly Span[]): Promise<Reading> {
    const { listKey } = KINDS[kind];
    const listing = startListing(kind, lookOutFor([]));
    let pages = 0;
    for (const { from, run } of runsOf(spans)) {
      const texts = run.map((span) => bytes.toString('utf8', ...span));
      const result = `{"${listKey}":[${texts.join()}]}`;
      const asked = {
        kind,
        result,
        awaited: new Set<string>(),
        isOverLimit: false,
        keepsUi: server.apps,
        secrets,
      };
      const { value: page } = await textWork.run(server.id, 'readPage', asked);
      if (page === undefined) throw tooHard();
      const entries = page.entries.map((read, at) => {
        const field = `definitions.${listKey}.${from + at}`;
        const entry =
          server.apps && kind === 'resource' ? pinned(read, texts[at] ?? '', field) : read;
        if (entry !== read && ++pages > MAX_PAGES)
          throw invalid(field, `is one of more than ${MAX_PAGES} pages`);
        if ('overLimit' in entry) throw invalid(field, entry.overLimit, 'too_large');
        if ('definition' in read && page.echoes.includes(read.definition.fingerprint))
          throw invalid(field, HOLDS_SECRET);
        return entry;
      });
      listing.addPage({ ...page, entries });
    }
    const end = listing.next(undefined);
    if (!('reading' in end)) throw tooHard();
    return end.reading;
  }

  function readInstructions(given: RawJson | undefined): Reading['definitions'] {
    const field = 'definitions.instructions';
    const description = given === undefined || given === 'null' ? '' : stringOf(given);
    if (description === undefined) throw invalid(field, 'must be a string');
    if (!server.instructions || description.trim() === '') return [];
    const entry = readEntry(
      INSTRUCTIONS.kind,
      JSON.stringify({ name: INSTRUCTIONS.name, description }),
    );
    if (!('definition' in entry)) throw invalid(field, 'is too large', 'too_large');
    const text = textOf(entry.definition);
    if (connections.redactor(secrets)(text) !== text) throw invalid(field, HOLDS_SECRET);
    return [entry.definition];
  }

  const readings: Reading[] = [];
  for (const { kind, spans } of parts.lists) readings.push(await readList(kind, spans));
  const definitions = [
    ...readInstructions(parts.instructions),
    ...readings.flatMap((each) => each.definitions),
  ];
  const judged = await judge(server.id, definitions, async (some) =>
    some.map((each) => ({ ...each, text: textOf(each) })),
  );
  return {
    fields: JSON.parse(parts.fields) as unknown,
    definitions,
    skipped: readings.flatMap(({ skipped }) => skipped),
    warnings: [...readings.flatMap(({ warnings }) => warnings), ...neverServed(server, judged)],
  };
}
