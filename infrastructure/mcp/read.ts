import { OutboundError } from '../../application/ports/outbound.js';
import {
  CAPABILITY_KINDS,
  LISTS,
  type CapabilityKind,
  type Reading,
} from '../../domain/capability/capability.js';
import { startListing } from '../../domain/capability/listing.js';
import { elements, members, type RawJson, stringOf } from '../../domain/json/raw-json.js';
import { isMethodNotFound, unexpected } from './answer.js';
import type { Introduction } from './eras.js';
import type { Exchange } from './exchange.js';

/** All or nothing: a partial reading would make capabilities look gone. */
export async function readAll(
  exchange: Exchange,
  { capabilities, serverInfo }: Introduction,
): Promise<Reading> {
  const advertised = members(capabilities);
  const readings: Reading[] = [];
  for (const kind of CAPABILITY_KINDS) {
    const offer = advertised?.get(LISTS[kind].advertised) ?? 'null';
    if (offer !== 'null' && offer !== 'false') readings.push(await readKind(exchange, kind));
  }
  return {
    definitions: readings.flatMap(({ definitions }) => definitions),
    skipped: readings.flatMap(({ skipped }) => skipped),
    warnings: readings.flatMap(({ warnings }) => warnings),
    serverInfo,
  };
}

async function readKind(exchange: Exchange, kind: CapabilityKind): Promise<Reading> {
  const { method, key } = LISTS[kind];
  const addPage = startListing(kind);
  for (let params = ''; ;) {
    const answer = await exchange.request({ method, params });
    if (params === '' && isMethodNotFound(answer)) {
      return { definitions: [], skipped: [], warnings: [] };
    }
    const result = members(answer.result);
    if (!result) throw exchange.failure(method, answer);
    // Servers written in Go send an empty list as null.
    const entries = result.get(key) === 'null' ? [] : elements(result.get(key));
    if (!entries) throw unexpected(`The answer to ${method} has no list of ${key}.`);
    const next = addPage(entries, cursorOf(result.get('nextCursor'), exchange.isModern));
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
