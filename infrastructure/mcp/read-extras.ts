// What a reading takes besides the lists: a server's instructions, and the pins of its pages.
import { OutboundError } from '../../application/ports/outbound.js';
import { MAX_PAGES, PAGE_TYPE, pageIn } from '../../domain/capability/apps.js';
import {
  INSTRUCTIONS,
  KINDS,
  type ReadDefinition,
  type Reading,
} from '../../domain/capability/capability.js';
import {
  MAX_DESCRIPTION_LENGTH,
  readEntry,
  textOf,
  withPin,
  type Entry,
} from '../../domain/capability/definition.js';
import type { Lookout } from '../../domain/capability/listing.js';
import { headerValue } from '../../domain/capability/parameter-headers.js';
import { clip } from '../../domain/clip.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import type { Exchange } from './exchange.js';
import { redactor } from './redaction.js';

// Definitions hold these reasons, so a change of their wording changes fingerprints.
const UNREADABLE = { problem: 'reading the page gave an error, or no contents' };
const TOO_LARGE = { problem: "the page is larger than the server's maxMessageBytes" };
const CLIPPED = `The instructions are cut off after ${MAX_DESCRIPTION_LENGTH} characters.`;

const NO_SUCH_PAGE: readonly unknown[] = [
  CODES.resourceNotFound,
  CODES.invalidParams,
  CODES.methodNotFound,
];

/** Shows `lookout` a definition that no list holds as it is, and gives it. */
function sighted(entry: Entry, lookout: Lookout): ReadDefinition[] {
  if ('overLimit' in entry) throw new OutboundError('too_large', entry.overLimit);
  if ('skipped' in entry) return [];
  const { definition } = entry;
  const text = textOf(definition);
  if (redactor(lookout.secrets)(text) !== text) lookout.echoes.add(definition.fingerprint);
  lookout.note(definition);
  return [definition];
}

export function readInstructions(description: string, lookout: Lookout): Reading {
  const kept = clip(description, MAX_DESCRIPTION_LENGTH);
  const entry = readEntry(
    'instructions',
    JSON.stringify({ name: INSTRUCTIONS.name, description: kept }),
  );
  const warnings = kept === description ? [] : [CLIPPED];
  return { definitions: sighted(entry, lookout), skipped: [], warnings };
}

/** A passing fault fails the reading, so that it withdraws no page. */
async function pinOf(exchange: Exchange, uri: string) {
  const method = KINDS.resource.callMethod;
  const answer = await exchange
    .request({
      method,
      params: `"uri":${JSON.stringify(uri)}`,
      headers: exchange.isModern ? ['mcp-name', headerValue(uri)] : [],
      maxBytes: exchange.target.allowed?.maxMessageBytes ?? undefined,
    })
    .catch((error: unknown) => {
      if (error instanceof OutboundError && error.code === 'too_large') return undefined;
      throw error;
    });
  if (answer === undefined) return TOO_LARGE;
  if (answer.result !== undefined) return pageIn(answer.result, uri)?.pin ?? UNREADABLE;
  if (NO_SUCH_PAGE.includes(answer.error?.code)) return UNREADABLE;
  throw exchange.failure(method, answer);
}

/** The pages that are `listed`, and those that tools name and a server may leave unlisted. */
export async function readPages(
  exchange: Exchange,
  listed: ReadonlyMap<string, ReadDefinition>,
  named: ReadonlySet<string>,
  lookout: Lookout,
): Promise<Reading> {
  const uris = [...new Set([...listed.keys(), ...named])].sort();
  if (uris.length > MAX_PAGES) {
    throw new OutboundError('too_large', `The server has more than ${MAX_PAGES} pages.`);
  }
  const definitions: ReadDefinition[] = [];
  for (const uri of uris) {
    const entry = readEntry('resource', JSON.stringify({ uri, name: uri, mimeType: PAGE_TYPE }));
    const page = listed.get(uri) ?? ('definition' in entry ? entry.definition : undefined);
    if (page) definitions.push(...sighted(withPin(page, await pinOf(exchange, uri)), lookout));
  }
  return { definitions, skipped: [], warnings: [] };
}
