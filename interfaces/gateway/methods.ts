import { randomUUID } from 'node:crypto';
import { invalidParams, quoted } from '../../application/gateway/ending.js';
import {
  CAPABILITY_KINDS,
  KINDS,
  TOPICS,
  type CapabilityKind,
} from '../../domain/capability/capability.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import {
  LATEST_LEGACY_REVISION,
  LEGACY_REVISIONS,
  META_KEYS,
  REVISIONS,
} from '../../domain/gateway/revisions.js';
import { stringOf } from '../../domain/json/raw-json.js';
import { respond, respondWithBytes } from './answer.js';
import { rpcError, type Rejection } from './errors.js';
import { listOf, UNCACHED } from './lists.js';
import { SESSION_HEADER, type Exchange } from './message.js';

const LISTED_BY = new Map<string, CapabilityKind>(
  CAPABILITY_KINDS.map((kind) => [KINDS[kind].listMethod, kind]),
);

/** Every topic is advertised, since a gateway may gain a prompt before the client leaves. */
const CAPABILITIES = Object.fromEntries(TOPICS.map((topic) => [topic, { listChanged: true }]));

/** Answers a request that needs nothing but the snapshot, or says why not. */
export function answerLocally(
  exchange: Exchange,
  method: string,
  version: string,
): Rejection | undefined {
  const { response, caller, era, id, params } = exchange;
  const kind = LISTED_BY.get(method);
  if (kind) return list(exchange, kind);

  const serverInfo = { name: 'mcp-ledger', title: caller.gateway.name, version };
  if (era === 'legacy' && method === 'initialize') {
    const wanted = stringOf(params.get('protocolVersion'));
    const result = JSON.stringify({
      protocolVersion: LEGACY_REVISIONS.find((known) => known === wanted) ?? LATEST_LEGACY_REVISION,
      capabilities: CAPABILITIES,
      serverInfo,
    });
    respond(response, id, 'result', result, 200, { [SESSION_HEADER]: randomUUID() });
  } else if (era === 'legacy' && method === 'ping') {
    respond(response, id, 'result', '{}');
  } else if (era === 'modern' && method === 'server/discover') {
    const result = JSON.stringify({
      ...UNCACHED,
      supportedVersions: REVISIONS,
      capabilities: CAPABILITIES,
      _meta: { [META_KEYS.serverInfo]: serverInfo },
    });
    respond(response, id, 'result', result);
  } else {
    const status = era === 'modern' ? 404 : 200;
    return rpcError(status, CODES.methodNotFound, `Method not found: ${quoted(method)}`);
  }
  return undefined;
}

function list({ response, caller, era, id, params }: Exchange, kind: CapabilityKind) {
  const given = params.get('cursor') ?? 'null';
  const cursor = given === 'null' ? '' : stringOf(given);
  const page =
    cursor !== undefined && listOf(caller.snapshot, caller.gateway, kind).page(era, cursor);
  if (!page) return invalidParams('cursor is not one that this list gave.');
  respondWithBytes(response, id, page);
  return undefined;
}
