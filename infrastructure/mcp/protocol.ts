import { randomInt } from 'node:crypto';
import type { SessionOptions, Target } from '../../application/ports/upstream.js';
import { APPS_EXTENSION, PAGE_TYPE } from '../../domain/capability/apps.js';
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

/** Sampling and roots are never declared. Questions are, as far as both sides are allowed them. */
function capabilitiesFor(index: number) {
  const [form, url, apps] = [1, 2, 4].map((bit) => (index & bit ? {} : undefined));
  const extensions = apps && { [APPS_EXTENSION]: { mimeTypes: [PAGE_TYPE] } };
  return { elicitation: (form ?? url) && { form, url }, extensions };
}

const INTRODUCTIONS = Array.from({ length: 8 }, (_, index) => ({
  /** The members of the `params` of `initialize`. */
  initialize: JSON.stringify({
    protocolVersion: LATEST_LEGACY_REVISION,
    capabilities: capabilitiesFor(index),
    clientInfo: CLIENT_INFO,
  }).slice(1, -1),
  /** The members that `_meta` has in every modern request. */
  meta: JSON.stringify({
    [META_KEYS.protocolVersion]: MODERN_REVISION,
    [`${RESERVED_META}clientInfo`]: CLIENT_INFO,
    [META_KEYS.clientCapabilities]: capabilitiesFor(index),
  }).slice(1, -1),
}));

/** How the client introduces itself. A reading declares all that any call to that server could. */
export function introductionTo(
  { allowed }: Target,
  { form, url }: NonNullable<SessionOptions['abilities']> = { form: true, url: true },
) {
  const questions = allowed?.elicitation ? Number(form) + 2 * Number(url) : 0;
  return INTRODUCTIONS[questions + (allowed?.apps ? 4 : 0)] as (typeof INTRODUCTIONS)[number];
}

export const LIST_CHANGED = /^notifications\/(tools|prompts|resources)\/list_changed$/;

/** Joins the texts of object members, either of which may be empty. */
export const joined = (a: string, b: string) => (a && b ? `${a},${b}` : a || b);

const MAX_ID = 2 ** 31 - 1;
let lastId = randomInt(2 ** 30);

/**
 * Ids differ across exchanges, and all but surely across replicas: a server without sessions has
 * only the id to tell which request a cancellation is for. They fit the 32 bits that some allow.
 */
export const nextRequestId = () => String((lastId = (lastId % MAX_ID) + 1));
