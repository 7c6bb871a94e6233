import { OutboundError } from '../../application/ports/outbound.js';
import type { TextWork } from '../../application/ports/text-work.js';
import type { Outcome } from '../../application/ports/upstream.js';
import { isPageUri, MAX_PAGES } from '../../domain/capability/apps.js';
import {
  LISTED_KINDS,
  KINDS,
  type ListedKind,
  type ReadDefinition,
  type Reading,
} from '../../domain/capability/capability.js';
import { lookOutFor, startListing, type Lookout } from '../../domain/capability/listing.js';
import { members, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { isMethodNotFound, unexpected } from './answer.js';
import type { Introduction } from './eras.js';
import type { Exchange } from './exchange.js';
import { readInstructions, readPages } from './read-extras.js';

const PAGE_OVERRAN = 'Reading one page took too long, and passed the deadline.';

/** Runs `use` in an exchange of its own, once the server has been greeted. */
type Open = <Value>(
  use: (exchange: Exchange, introduction: Introduction) => Promise<Value>,
) => Promise<Outcome<Value>>;

/** What the lists say of Apps. A page is no definition until it has its pin. */
interface AppSigns {
  hasUi: boolean;
  readonly listed: Map<string, ReadDefinition>;
  readonly named: Set<string>;
}

/**
 * A reading is all or nothing, since a part would make capabilities look gone. A kind that fails
 * can use up the deadline or the session, so each later kind that `lookout` awaits gets its own.
 */
export async function readAll(
  open: Open,
  textWork: TextWork,
  lookout = lookOutFor([]),
): Promise<Outcome<Reading>> {
  const unread = new Set<ListedKind>();
  const apps: AppSigns = { hasUi: false, listed: new Map(), named: new Set() };
  const outcome = await open(async (exchange, introduction) => {
    const { capabilities, serverInfo } = introduction;
    const { allowed } = exchange.target;
    const instructions = stringOf(introduction.instructions) ?? '';
    const hasInstructions = instructions.trim() !== '';
    lookout.serverInfo = serverInfo;
    const advertised = members(capabilities);
    for (const kind of LISTED_KINDS) {
      const offer = advertised?.get(KINDS[kind].topic) ?? 'null';
      if (offer !== 'null' && offer !== 'false') unread.add(kind);
    }
    const readings: Reading[] = [];
    if (hasInstructions && allowed?.instructions)
      readings.push(readInstructions(instructions, lookout));
    for (const kind of unread) {
      unread.delete(kind);
      readings.push(await readKind(exchange, textWork, kind, lookout, apps));
    }
    if (allowed?.apps) readings.push(await readPages(exchange, apps.listed, apps.named, lookout));
    const signs = [
      exchange.sessionId !== undefined && allowed?.session !== 'per_client' && 'session',
      hasInstructions && !allowed?.instructions && 'instructions',
      apps.hasUi && !allowed?.apps && 'apps',
    ].filter((sign) => sign !== false);
    return {
      definitions: readings.flatMap(({ definitions }) => definitions),
      skipped: readings.flatMap(({ skipped }) => skipped),
      warnings: readings.flatMap(({ warnings }) => warnings),
      serverInfo,
      signs,
    };
  });
  const awaited = [...unread].filter(lookout.awaitsAny);
  await Promise.all(
    awaited.map((kind) => open((exchange) => readKind(exchange, textWork, kind, lookout, apps))),
  );
  return outcome;
}

/** An answer that is too large to read may hold any definition that has not been seen, changed. */
async function askForPage(exchange: Exchange, kind: ListedKind, params: string, lookout: Lookout) {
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
  kind: ListedKind,
  lookout: Lookout,
  apps: AppSigns,
) {
  const keepsUi = exchange.target.allowed?.apps;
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
        keepsUi,
        secrets: lookout.secrets,
      }),
    );
    if (!page) throw new OutboundError('timeout', PAGE_OVERRAN);
    if (page.length === undefined)
      throw unexpected(`The answer to ${method} has no list of ${key}.`);
    for (const fingerprint of page.echoes) lookout.echoes.add(fingerprint);
    const entries = page.entries.filter((entry) => {
      if (!('definition' in entry)) return true;
      const { definition, hasUi = false, page: named } = entry;
      apps.hasUi ||= hasUi;
      if (named !== undefined && kind === 'tool' && apps.named.size <= MAX_PAGES)
        apps.named.add(named);
      if (!keepsUi || kind !== 'resource' || !isPageUri(definition.name)) return true;
      const isNew = !apps.listed.has(definition.name) && apps.listed.size <= MAX_PAGES;
      if (isNew) apps.listed.set(definition.name, definition);
      return false;
    });
    listing.addPage({ ...page, entries });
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
