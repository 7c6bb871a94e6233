import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { Admitted } from '../../application/gateway/admission.js';
import { invalidParams, OVER_BUDGET, quoted, refusal } from '../../application/gateway/ending.js';
import type { Hold } from '../../application/ports/budget.js';
import type { Reply } from '../../application/ports/upstream.js';
import { inMebibytes } from '../../domain/bytes.js';
import { abilitiesIn, abilitiesOfSession } from '../../domain/gateway/client.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import {
  LEGACY_REVISIONS,
  META_KEYS,
  MODERN_REVISION,
  REVISIONS,
  type Era,
} from '../../domain/gateway/revisions.js';
import {
  elements,
  isObject,
  jsonProblem,
  MAX_JSON_DEPTH,
  members,
  stringOf,
  type RawJson,
} from '../../domain/json/raw-json.js';
import { readBody, SHREDDED_BODY } from '../bodies.js';
import { headerMismatch, rpcError, type Rejection, type RpcError } from './errors.js';
import type { Outlet } from './outlet.js';

type Members = ReadonlyMap<string, RawJson>;

/** A client's answer to a request of the gateway's. */
export interface Response {
  readonly id: RawJson | undefined;
  readonly method?: undefined;
  readonly reply: Reply;
}

/** A request, or with no `id` a notification. */
export interface Message {
  readonly id: RawJson | undefined;
  readonly method: string;
  readonly params: Members;
  readonly meta: Members | undefined;
}

/** One well-formed request of an admitted caller, and the means to answer it. */
export interface Exchange extends Pick<Message, 'method' | 'params' | 'meta'> {
  readonly request: IncomingMessage;
  readonly outlet: Outlet;
  readonly caller: Admitted;
  readonly era: Era;
  readonly id: RawJson;
}

/**
 * A session is only a name that tells one client from another of the same credential, and says what
 * that client can do. It grants nothing, so every replica accepts it, for ever.
 */
export const SESSION_HEADER = 'mcp-session-id';

export const sessionOf = ({ headers }: IncomingMessage) => headers[SESSION_HEADER]?.toString();

export const abilitiesOf = ({ era, meta, request }: Exchange) =>
  era === 'modern'
    ? abilitiesIn(meta?.get(META_KEYS.clientCapabilities))
    : abilitiesOfSession(sessionOf(request));

/** Batches are a part of 2025-03-26 alone, whose clients need not name their revision. */
const BATCHING_REVISIONS = [undefined, '2025-03-26'];
const MAX_BATCH = 100;

const NO_PARAMS: Members = new Map();
const MAX_ID_LENGTH = 1024;
/** A member costs ten times its bytes in memory, for as long as its call lasts. */
const MAX_MEMBERS = 256;

export const tooLarge = (limit: number) =>
  refusal('too_large', `A request may be at most ${inMebibytes(limit)}.`);

const BODY_REFUSALS = {
  shredded: refusal('too_large', SHREDDED_BODY),
  over_budget: OVER_BUDGET,
};
const NOT_JSON = rpcError(415, CODES.invalidRequest, 'Content-Type must be application/json.');

const invalid = (message: string) => rpcError(400, CODES.invalidRequest, message);

/** Reads a request's body as `readBody` does, if it is JSON. */
export function readJsonBody(
  request: IncomingMessage,
  hold: Hold,
  limit: number,
  done: (body: Buffer | Rejection) => void,
) {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    return done(NOT_JSON);
  readBody(request, hold, limit, (body) => {
    if (body === 'too_large') return done(tooLarge(limit));
    done(typeof body === 'string' ? BODY_REFUSALS[body] : body);
  });
}

/** Whether a value can be a request id or a progress token. */
export const isToken = (json: RawJson) => json.length <= MAX_ID_LENGTH && /^["\d-]/.test(json);

export type Parsed = Message | Response | RpcError;

/** The message in a body, or the texts of a batch. */
export function parseBody(body: Buffer, headers: IncomingHttpHeaders): Parsed | RawJson[] {
  const text = body.toString();
  const problem = isUtf8(body) ? jsonProblem(text) : 'malformed';
  if (problem === 'malformed') {
    return rpcError(400, CODES.parseError, 'The body is not JSON in UTF-8.');
  }
  if (problem) return invalid(`The body is nested more than ${MAX_JSON_DEPTH} levels deep.`);
  const batch = elements(text);
  if (batch === undefined) return parseMessage(text);
  if (!BATCHING_REVISIONS.includes(headers['mcp-protocol-version']?.toString())) {
    return invalid('The body must be one JSON-RPC message. Only 2025-03-26 has batches.');
  }
  const fits = batch.length > 0 && batch.length <= MAX_BATCH;
  return fits ? batch : invalid(`A batch must have from 1 to ${MAX_BATCH} messages.`);
}

export function parseMessage(text: RawJson): Parsed {
  const fields = members(text);
  if (!fields) return invalid('A JSON-RPC message must be an object.');
  if (stringOf(fields.get('jsonrpc')) !== '2.0') return invalid('jsonrpc must be "2.0".');
  const method = stringOf(fields.get('method'));
  const id = fields.get('id');
  if (method === undefined) {
    const [result, error] = [fields.get('result'), fields.get('error')];
    if (result !== undefined) return { id, reply: { result } };
    return error === undefined ? invalid('method must be a string.') : { id, reply: { error } };
  }
  if (id !== undefined && !isToken(id)) {
    return invalid(`id must be a string or a number, of at most ${MAX_ID_LENGTH} characters.`);
  }
  const given = fields.get('params');
  const params = given === undefined || given === 'null' ? NO_PARAMS : members(given);
  if (!params) return invalid('params must be an object.');
  const meta = members(params.get('_meta'));
  if (Math.max(params.size, meta?.size ?? 0) > MAX_MEMBERS) {
    return invalid(`params and its _meta may each have at most ${MAX_MEMBERS} members.`);
  }
  return { id, method, params, meta };
}

const BAD_INPUT_RESPONSES = invalidParams('inputResponses must be an object of objects.');

const areInputResponses = (json: RawJson | undefined) =>
  json === undefined || (isObject(json) && [...(members(json)?.values() ?? [])].every(isObject));

/** The era in which a request is made, once its headers are seen to agree with its body. */
export function eraOf(
  { method, params, meta }: Message,
  headers: IncomingHttpHeaders,
): Era | Rejection {
  const inHeader = headers['mcp-protocol-version'];
  const inBody = stringOf(meta?.get(META_KEYS.protocolVersion));
  if (inBody === undefined && (inHeader === undefined || method === 'initialize')) return 'legacy';
  if (inBody !== undefined && inBody !== inHeader) return headerMismatch('MCP-Protocol-Version');
  const requested = String(inHeader);
  if (LEGACY_REVISIONS.includes(requested)) return 'legacy';
  if (requested !== MODERN_REVISION) {
    const message = `Unsupported protocol version: ${quoted(requested)}`;
    return rpcError(400, CODES.unsupportedVersion, message, { supported: REVISIONS, requested });
  }
  if (inBody === undefined || !isObject(meta?.get(META_KEYS.clientCapabilities))) {
    const message = `_meta must hold ${META_KEYS.protocolVersion} and ${META_KEYS.clientCapabilities}.`;
    return rpcError(400, CODES.invalidParams, message);
  }
  if (headers['mcp-method'] !== method) return headerMismatch('Mcp-Method');
  return areInputResponses(params.get('inputResponses')) ? 'modern' : BAD_INPUT_RESPONSES;
}

const ENCODED = /^=\?base64\?(.*)\?=$/;

/** The text that an `Mcp-Name` or `Mcp-Param-*` header stands for, if it is well formed. */
export function mirroredText(header: string | string[] | undefined): string | undefined {
  if (typeof header !== 'string' || /[^\t -~]/.test(header)) return undefined;
  const encoded = ENCODED.exec(header)?.[1];
  if (encoded === undefined) return header;
  const text = Buffer.from(encoded, 'base64').toString();
  return Buffer.from(text).toString('base64') === encoded ? text : undefined;
}
