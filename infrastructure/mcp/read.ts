import { OutboundError } from '../../application/ports/outbound.js';
import type { TextWork } from '../../application/ports/text-work.js';
import type { Outcome } from '../../application/ports/upstream.js';
import {
  CAPABILITY_KINDS,
  KINDS,
  type CapabilityKind,
  type Reading,
} from '../../domain/capability/capability.js';
import { lookOutFor, startListing, type Lookout } from '../../domain/capability/listing.js';
import { members, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { isMethodNotFound, unexpected } from './answer.js';
import type { Introduction } from './eras.js';
import type { Exchange } from './exchange.js';

const PAGE_OVERRAN = 'Reading one page took too long, and passed the deadline.';

/** Runs `use` in an exchange of its own, once the server has been greeted. */
type Open = <Value>(
  use: (exchange: Exchange, introduction: Introduction) => Promise<Value>,
) => Promise<Outcome<Value>>;

/**
 * A reading is all or nothing, since a part would make capabilities look gone. A kind that fails
 * can use up the deadline or the session, so each later kind that `lookout` awaits gets its own.
 */
export async function readAll(
  open: Open,
  textWork: TextWork,
  lookout = lookOutFor([]),
): Promise<Outcome<Reading>> {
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
      readings.push(await readKind(exchange, textWork, kind, lookout));
    }
    return {
      definitions: readings.flatMap(({ definitions }) => definitions),
      skipped: readings.flatMap(({ skipped }) => skipped),
      warnings: readings.flatMap(({ warnings }) => warnings),
      serverInfo,
    };
  });
  const awaited = [...unread].filter(lookout.awaitsAny);
  await Promise.all(
    awaited.map((kind) => open((exchange) => readKind(exchange, textWork, kind, lookout))),
  );
  return outcome;
}

/** An answer that is too large to read may hold any definition that has not been seen, changed. */
async function askForPage(
  exchange: Exchange,
  kind: CapabilityKind,
  params: string,
  lookout: Lookout,
) {
  try {
    // Depth is limited for each definition, so that one which is too deep can be named.
    return await exchange.request({ method: KINDS[kind].listMethod, params, maxDepth: Infinity });
  } catch (error) {
    if (error instanceof OutboundError && error.code === 'too_large') {
      for (const name of lookout.awaited(kind)) lookout.note({ kind, name });
    }
    throw error;
  }
}

async function readKind(
  exchange: Exchange,
  textWork: TextWork,
  kind: CapabilityKind,
  lookout: Lookout,
) {
  const { listMethod: method, listKey: key } = KINDS[kind];
  const listing = startListing(kind, lookout);
  for (let params = ''; ;) {
    const answer = await askForPage(exchange, kind, params, lookout);
    if (params === '' && isMethodNotFound(answer)) {
      return { definitions: [], skipped: [], warnings: [] };
    }
    if (answer.result === undefined) throw exchange.failure(method, answer);
    const { value: page } = await exchange.chargeOnly(
      textWork.run(exchange.target.serverId, 'readPage', {
        kind,
        result: answer.result,
        awaited: lookout.awaited(kind),
        isOverLimit: listing.isOverLimit(),
        secrets: lookout.secrets,
      }),
    );
    if (!page) throw new OutboundError('timeout', PAGE_OVERRAN);
    if (page.length === undefined)
      throw unexpected(`The answer to ${method} has no list of ${key}.`);
    for (const fingerprint of page.echoes) lookout.echoes.add(fingerprint);
    listing.addPage(page);
    const next = listing.next(cursorOf(page.nextCursor, exchange.isModern));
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
