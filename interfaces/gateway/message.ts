import { isUtf8 } from 'node:buffer';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Admitted } from '../../application/gateway/admission.js';
import { invalidParams, OVER_BUDGET, quoted, refusal } from '../../application/gateway/ending.js';
import { MAX_MESSAGE_BYTES, type Hold } from '../../application/ports/budget.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import {
  LEGACY_REVISIONS,
  META_KEYS,
  MODERN_REVISION,
  REVISIONS,
  type Era,
} from '../../domain/gateway/revisions.js';
import {
  isObject,
  jsonProblem,
  MAX_JSON_DEPTH,
  members,
  stringOf,
  type RawJson,
} from '../../domain/json/raw-json.js';
import { readBody, SHREDDED_BODY } from '../bodies.js';
import { headerMismatch, rpcError, type Rejection, type RpcError } from './errors.js';

type Members = ReadonlyMap<string, RawJson>;

/** A request, or with no `id` a notification. A client's response has no `method` either. */
export interface Message {
  readonly id: RawJson | undefined;
  readonly method: string | undefined;
  readonly params: Members;
  readonly meta: Members | undefined;
}

/** One well-formed request of an admitted caller, and the means to answer it. */
export interface Exchange extends Pick<Message, 'params' | 'meta'> {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly caller: Admitted;
  readonly era: Era;
  readonly id: RawJson;
}

/**
 * A session is only a name that tells one client's request ids from another's. Nothing is kept
 * under it and it grants nothing, so every replica accepts it, for ever.
 */
export const SESSION_HEADER = 'mcp-session-id';

export const sessionOf = ({ headers }: IncomingMessage) => headers[SESSION_HEADER]?.toString();

const NO_PARAMS: Members = new Map();
const MAX_ID_LENGTH = 1024;
/** A member costs ten times its bytes in memory, for as long as its call lasts. */
const MAX_MEMBERS = 256;

const BODY_REFUSALS = {
  too_large: refusal('too_large', 'A request may be at most 1 MiB.'),
  shredded: refusal('too_large', SHREDDED_BODY),
  over_budget: OVER_BUDGET,
};
const NOT_JSON = rpcError(415, CODES.invalidRequest, 'Content-Type must be application/json.');

const invalid = (message: string) => rpcError(400, CODES.invalidRequest, message);

/** Reads a request's body as `readBody` does, if it is JSON. */
export function readJsonBody(
  request: IncomingMessage,
  hold: Hold,
  done: (body: Buffer | Rejection) => void,
) {
  if (!/^application\/json\s*(;|$)/i.test(request.headers['content-type'] ?? ''))
    return done(NOT_JSON);
  readBody(request, hold, MAX_MESSAGE_BYTES, (body) =>
    done(typeof body === 'string' ? BODY_REFUSALS[body] : body),
  );
}

/** Whether a value can be a request id or a progress token. */
export const isToken = (json: RawJson) => json.length <= MAX_ID_LENGTH && /^["\d-]/.test(json);

export function parseMessage(body: Buffer): Message | RpcError {
  const text = body.toString();
  const problem = isUtf8(body) ? jsonProblem(text) : 'malformed';
  if (problem === 'malformed') {
    return rpcError(400, CODES.parseError, 'The body is not JSON in UTF-8.');
  }
  if (problem) return invalid(`The body is nested more than ${MAX_JSON_DEPTH} levels deep.`);
  const fields = members(text);
  if (!fields) return invalid('The body must be one JSON-RPC message. Batches are not supported.');
  if (stringOf(fields.get('jsonrpc')) !== '2.0') return invalid('jsonrpc must be "2.0".');
  const method = stringOf(fields.get('method'));
  if (method === undefined) {
    if (!fields.has('result') && !fields.has('error')) return invalid('method must be a string.');
    return { id: undefined, method, params: NO_PARAMS, meta: undefined };
  }
  const id = fields.get('id');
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
