import { randomUUID } from 'node:crypto';
import { CODES } from '../../domain/gateway/error-codes.js';
import { META_KEYS } from '../../domain/gateway/revisions.js';
import { members, stringOf } from '../../domain/json/raw-json.js';
import { CONSENT_LIFETIME_MS } from '../../domain/oauth/connection.js';
import { refusal, rpcError } from './errors.js';
import type { Exchange } from './exchange.js';
import { refused, type Verdict } from './verdict.js';

const REASON = 'consent_required';
/** The key of our one input request, under which a client sends the person's answer back. */
const REQUEST_KEY = 'mcp-ledger/consent';

export const DECLINED = refused(
  refusal(200, 'consent_declined', 'The call needs a sign-in, which was declined.'),
);

/**
 * What the person said to the link, if this is a client's retry under 2026-07-28, and which
 * connection was not good enough. A client that lies about that only makes itself wait.
 */
export function answerToLink({ params }: Exchange) {
  const response = members(members(params.get('inputResponses'))?.get(REQUEST_KEY));
  const action = stringOf(response?.get('action'));
  return { action, replaces: stringOf(params.get('requestState')) };
}

function opensUrls({ meta }: Exchange) {
  const capabilities = members(meta?.get(META_KEYS.clientCapabilities));
  return members(capabilities?.get('elicitation'))?.has('url') === true;
}

/** A consent link in the form that the client understands, and always in the text too. */
export function askForConsent(
  exchange: Exchange,
  slug: string,
  url: string,
  replaces: string | undefined,
): Verdict {
  const message =
    `Sign in to use "${slug}", then try again. ` +
    `This link is yours alone, and lasts ${CONSENT_LIFETIME_MS / 60_000} minutes: ${url}`;
  const elicitation = { mode: 'url', message, url };
  if (exchange.era === 'legacy') {
    const elicitations = [{ ...elicitation, elicitationId: randomUUID() }];
    return refused(rpcError(200, CODES.urlElicitation, message, { reason: REASON, elicitations }));
  }
  // A request for input that the client has not declared is forbidden, and would hide the link.
  if (!opensUrls(exchange)) {
    return refused(rpcError(200, CODES.refused, message, { reason: REASON, url }));
  }
  const inputRequests = { [REQUEST_KEY]: { method: 'elicitation/create', params: elicitation } };
  const json = JSON.stringify({
    resultType: 'input_required',
    inputRequests,
    requestState: replaces,
  });
  return { outcome: 'refused', reason: REASON, answer: { member: 'result', json } };
}
