import { LRUCache } from 'lru-cache';
import { OutboundError } from '../../application/ports/outbound.js';
import type { Target } from '../../application/ports/upstream.js';
import { serverInfoDigest } from '../../domain/capability/server-info.js';
import { type Era, LEGACY_REVISIONS, MODERN_REVISION } from '../../domain/gateway/revisions.js';
import { elements, isObject, members, type RawJson, stringOf } from '../../domain/json/raw-json.js';
import { type Answer, isRedirect, unexpected } from './answer.js';
import type { Exchange } from './exchange.js';
import { isModernRefusal } from './protocol.js';
import { quoted } from './redaction.js';

const MAX_REMEMBERED_SERVERS = 50_000;
/** A legacy server may since have gained the modern revision, which needs no handshake. */
const LEGACY_MEMORY_MS = 60 * 60 * 1000;

const DISCOVER = 'server/discover';
const PROBE_IGNORED = unexpected(`No answer to ${DISCOVER}.`);

/** What a server advertises, and the digest of its `serverInfo`. */
export interface Introduction {
  readonly capabilities: RawJson;
  readonly serverInfo: string | undefined;
  readonly instructions: RawJson | undefined;
}

/** The server's introduction, or the answer that it gave instead. */
type Greeting = Introduction | { readonly refusal: Answer };

/** Whether an answer could come from a healthy server of the other era. */
const mayBeOtherEra = ({ status }: Answer) =>
  !isRedirect(status) && status !== 401 && status !== 429 && status <= 501;

async function discover(exchange: Exchange): Promise<Greeting> {
  exchange.revision = MODERN_REVISION;
  const answer = await exchange.request({ method: DISCOVER });
  const result = members(answer.result);
  const capabilities = result?.get('capabilities');
  const revisions = elements(result?.get('supportedVersions'))?.map(stringOf);
  const isModern = revisions?.includes(MODERN_REVISION) && isObject(capabilities);
  if (!isModern) return { refusal: answer };
  return {
    capabilities,
    serverInfo: serverInfoDigest(result),
    instructions: result?.get('instructions'),
  };
}

/** `discover`, for a server that may be a legacy one and ignore or garble what it does not know. */
async function probe(exchange: Exchange): Promise<Greeting | undefined> {
  const patience = setTimeout(
    () => exchange.interrupt(PROBE_IGNORED),
    exchange.target.timeoutMs / 2,
  );
  try {
    return await discover(exchange);
  } catch (error) {
    const isGarbled = error instanceof OutboundError && error.code === 'unexpected_response';
    if (isGarbled && !exchange.isStopped) return undefined;
    throw error;
  } finally {
    clearTimeout(patience);
  }
}

async function initialize(exchange: Exchange): Promise<Greeting> {
  exchange.revision = undefined;
  const answer = await exchange.request({
    method: 'initialize',
    params: exchange.introduction.initialize,
  });
  const result = members(answer.result);
  if (!result) return { refusal: answer };
  const revision = stringOf(result.get('protocolVersion'));
  const capabilities = result.get('capabilities');
  if (revision === undefined || !isObject(capabilities)) {
    throw unexpected('The answer to initialize lacks protocolVersion or capabilities.');
  }
  if (!LEGACY_REVISIONS.includes(revision)) {
    throw unexpected(
      `The server speaks an MCP revision that is not supported: ${quoted(revision)}`,
    );
  }
  exchange.revision = revision;
  await exchange.sayInitialized();
  return {
    capabilities,
    serverInfo: serverInfoDigest(result),
    instructions: result.get('instructions'),
  };
}

/** Sends `initialize` or, failing that, `server/discover`. Throws unless an MCP server answers. */
export async function tryInitialize(exchange: Exchange): Promise<number> {
  const answer = await exchange.request({
    method: 'initialize',
    params: exchange.introduction.initialize,
  });
  // A server of 2026-07-28 turns it down, having let the caller in.
  if (isModernRefusal(answer.error?.code) && answer.status === 400) return answer.status;
  if (answer.result === undefined) {
    const modern =
      mayBeOtherEra(answer) && answer.status !== 403 ? await probe(exchange) : undefined;
    if (modern && 'capabilities' in modern) return 200;
    throw exchange.failure('initialize', answer);
  }
  if (stringOf(members(answer.result)?.get('protocolVersion')) === undefined) {
    throw unexpected('The answer to initialize lacks protocolVersion.');
  }
  return answer.status;
}

const keepsSessions = ({ allowed }: Target) => allowed?.session === 'per_client';

/** Finds out, and remembers, whether each server needs a handshake. */
export function createEras() {
  const known = new LRUCache<
    string,
    { url: string; keepsSessions: boolean; era: Era; until: number }
  >({
    max: MAX_REMEMBERED_SERVERS,
  });

  /** Only the earlier revisions have sessions, so a server that is to keep them is tried as one. */
  function eraOf(target: Target): Era | undefined {
    const entry = known.get(target.serverId);
    const keeps = keepsSessions(target);
    const isCurrent = entry?.url === target.url && entry.keepsSessions === keeps;
    if (isCurrent && entry.until > performance.now()) return entry.era;
    return keeps ? 'legacy' : undefined;
  }

  function learn({ target, isModern }: Exchange, introduction: Introduction) {
    const until = isModern ? Infinity : performance.now() + LEGACY_MEMORY_MS;
    const era = isModern ? 'modern' : 'legacy';
    known.set(target.serverId, {
      url: target.url,
      keepsSessions: keepsSessions(target),
      era,
      until,
    });
    return introduction;
  }

  /** Readies `exchange` for requests, and gives what the server says of itself. */
  async function greet(exchange: Exchange): Promise<Introduction> {
    const era = eraOf(exchange.target);
    let modern: Greeting | undefined;
    if (era !== 'legacy') modern = await (era ? discover(exchange) : probe(exchange));
    if (modern) {
      if ('capabilities' in modern) return learn(exchange, modern);
      // The era decides what a server lists, so a passing fault must not change it.
      const isFault = modern.refusal.status >= 500 || !mayBeOtherEra(modern.refusal);
      if (era === 'modern' && isFault) throw exchange.failure(DISCOVER, modern.refusal);
    }

    const legacy = await initialize(exchange);
    if ('capabilities' in legacy) {
      return era === 'legacy' ? legacy : learn(exchange, legacy);
    }
    if (!modern && mayBeOtherEra(legacy.refusal)) modern = await probe(exchange);
    if (modern && 'capabilities' in modern) return learn(exchange, modern);
    // A modern server turns `initialize` down whatever its reason for refusing the first request.
    const isOwnEra = (refusal: Answer) =>
      isModernRefusal(refusal.error?.code) ||
      (!mayBeOtherEra(refusal) && mayBeOtherEra(legacy.refusal));
    throw modern && isOwnEra(modern.refusal)
      ? exchange.failure(DISCOVER, modern.refusal)
      : exchange.failure('initialize', legacy.refusal);
  }

  return { eraOf, greet, forget: ({ serverId }: Target) => known.delete(serverId) };
}

export type Eras = ReturnType<typeof createEras>;
