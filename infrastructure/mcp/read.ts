import { OutboundError } from '../../application/ports/outbound.js';
import type { Outcome } from '../../application/ports/upstream.js';
import {
  CAPABILITY_KINDS,
  KINDS,
  type CapabilityKind,
  type Reading,
} from '../../domain/capability/capability.js';
import { lookOutFor, startListing, type Lookout } from '../../domain/capability/listing.js';
import { elements, members, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { isMethodNotFound, unexpected } from './answer.js';
import type { Introduction } from './eras.js';
import type { Exchange } from './exchange.js';

/** A page may be far deeper than a definition, so that one which is too deep can be named. */
const MAX_PAGE_DEPTH = 1024;

/** Runs `use` in an exchange of its own, once the server has been greeted. */
type Open = <Value>(
  use: (exchange: Exchange, introduction: Introduction) => Promise<Value>,
) => Promise<Outcome<Value>>;

/**
 * A reading is all or nothing, since a part would make capabilities look gone. A kind that fails
 * can use up the deadline or the session, so each later kind that `lookout` awaits gets its own.
 */
export async function readAll(open: Open, lookout = lookOutFor([])): Promise<Outcome<Reading>> {
  const unread = new Set<CapabilityKind>();
  const outcome = await open(async (exchange, { capabilities, serverInfo }) => {
    lookout.serverInfo = serverInfo;
    const advertised = members(capabilities);
    for (const kind of CAPABILITY_KINDS) {
      const offer = advertised?.get(KINDS[kind].topic) ?? 'null';
      if (offer !== 'null' && offer !== 'false') unread.add(kind);
    }
    const readings: Reading[] = [];
    for (const kind of unread) {
      unread.delete(kind);
      readings.push(await readKind(exchange, kind, lookout));
    }
    return {
      definitions: readings.flatMap(({ definitions }) => definitions),
      skipped: readings.flatMap(({ skipped }) => skipped),
      warnings: readings.flatMap(({ warnings }) => warnings),
      serverInfo,
    };
  });
  const awaited = [...unread].filter(lookout.awaitsAny);
  await Promise.all(awaited.map((kind) => open((exchange) => readKind(exchange, kind, lookout))));
  return outcome;
}

async function readKind(exchange: Exchange, kind: CapabilityKind, lookout: Lookout) {
  const { listMethod: method, listKey: key } = KINDS[kind];
  const listing = startListing(kind, lookout);
  for (let params = ''; ;) {
    const answer = await exchange.request({ method, params, maxDepth: MAX_PAGE_DEPTH });
    if (params === '' && isMethodNotFound(answer)) {
      return { definitions: [], skipped: [], warnings: [] };
    }
    const result = members(answer.result);
    if (!result) throw exchange.failure(method, answer);
    // Servers written in Go send an empty list as null.
    const entries = result.get(key) === 'null' ? [] : elements(result.get(key));
    if (!entries) throw unexpected(`The answer to ${method} has no list of ${key}.`);
    listing.addPage(entries);
    const next = listing.next(cursorOf(result.get('nextCursor'), exchange.isModern));
    if ('reading' in next) return next.reading;
    if ('overLimit' in next) throw new OutboundError('too_large', next.overLimit);
    params = `"cursor":${JSON.stringify(next.cursor)}`;
  }
}

/** Legacy servers end a list with an empty cursor. From 2026-07-28 that is a cursor like any. */
function cursorOf(json: RawJson | undefined, isModern: boolean): string | undefined {
  if (json === undefined || json === 'null') return undefined;
  const cursor = stringOf(json);
  if (cursor === undefined) throw unexpected('A nextCursor is not a string.');
  return cursor === '' && !isModern ? undefined : cursor;
}
