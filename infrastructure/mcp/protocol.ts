import { randomInt } from 'node:crypto';
import { CODES } from '../../domain/gateway/error-codes.js';
import {
  LATEST_LEGACY_REVISION,
  META_KEYS,
  MODERN_REVISION,
} from '../../domain/gateway/revisions.js';

/** Whether `code` is how a server of 2026-07-28 refuses a request's headers or its revision. */
export const isModernRefusal = (code: number | undefined) =>
  code === CODES.headerMismatch || code === CODES.unsupportedVersion;

export const RESERVED_META = 'io.modelcontextprotocol/';

const CLIENT_INFO = { name: 'mcp-ledger', version: '1' };

/** No client capability is declared: sampling, elicitation and roots are never relayed. */
export const INITIALIZE_PARAMS = JSON.stringify({
  protocolVersion: LATEST_LEGACY_REVISION,
  capabilities: {},
  clientInfo: CLIENT_INFO,
}).slice(1, -1);

/** The members that `_meta` has in every modern request. */
export const MODERN_META = JSON.stringify({
  [META_KEYS.protocolVersion]: MODERN_REVISION,
  [`${RESERVED_META}clientInfo`]: CLIENT_INFO,
  [META_KEYS.clientCapabilities]: {},
}).slice(1, -1);

/** Joins the texts of object members, either of which may be empty. */
export const joined = (a: string, b: string) => (a && b ? `${a},${b}` : a || b);

const MAX_ID = 2 ** 31 - 1;
let lastId = randomInt(2 ** 30);

/**
 * Ids differ across exchanges, and all but surely across replicas: a server without sessions has
 * only the id to tell which request a cancellation is for. They fit the 32 bits that some allow.
 */
export const nextRequestId = () => String((lastId = (lastId % MAX_ID) + 1));
