import { randomUUID } from 'node:crypto';
import { quoted } from '../../application/gateway/ending.js';
import { instructionsFor } from '../../application/gateway/instructions.js';
import { TOPICS } from '../../domain/capability/capability.js';
import { abilitiesIn, sessionIdWith } from '../../domain/gateway/client.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import {
  LATEST_LEGACY_REVISION,
  LEGACY_REVISIONS,
  META_KEYS,
  REVISIONS,
} from '../../domain/gateway/revisions.js';
import { stringOf } from '../../domain/json/raw-json.js';
import { rpcError, type Rejection } from './errors.js';
import { SESSION_HEADER, type Exchange } from './message.js';
import { resultOf } from './outlet.js';
import { UNCACHED } from './pages.js';

/** Every topic is advertised, since a gateway may gain a prompt before the client leaves. */
const CAPABILITIES = {
  ...Object.fromEntries(TOPICS.map((topic) => [topic, { listChanged: true }])),
  completions: {},
};

/** Answers a request about the gateway itself, or says why not. */
export function answerLocally(exchange: Exchange, version: string): Rejection | undefined {
  const { outlet, caller, era, id, method, params } = exchange;
  const serverInfo = { name: 'mcp-ledger', title: caller.gateway.name, version };
  if (era === 'legacy' && method === 'initialize') {
    const wanted = stringOf(params.get('protocolVersion'));
    const result = JSON.stringify({
      protocolVersion: LEGACY_REVISIONS.find((known) => known === wanted) ?? LATEST_LEGACY_REVISION,
      capabilities: CAPABILITIES,
      serverInfo,
      instructions: instructionsFor(caller),
    });
    const session = sessionIdWith(randomUUID(), abilitiesIn(params.get('capabilities')));
    outlet.respond(id, { ...resultOf(result), headers: { [SESSION_HEADER]: session } });
  } else if (era === 'legacy' && method === 'ping') {
    outlet.respond(id, resultOf('{}'));
  } else if (era === 'modern' && method === 'server/discover') {
    const result = JSON.stringify({
      ...UNCACHED,
      supportedVersions: REVISIONS,
      capabilities: CAPABILITIES,
      instructions: instructionsFor(caller),
      _meta: { [META_KEYS.serverInfo]: serverInfo },
    });
    outlet.respond(id, resultOf(result));
  } else {
    const status = era === 'modern' ? 404 : 200;
    return rpcError(status, CODES.methodNotFound, `Method not found: ${quoted(method)}`);
  }
  return undefined;
}
