import { randomUUID } from 'node:crypto';
import type { CallRequest } from '../../application/gateway/call.js';
import {
  invalidParams,
  quoted,
  refusal,
  type ConsentRequired,
  type Ending,
} from '../../application/gateway/ending.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { presentResult } from '../../domain/gateway/presenting.js';
import { META_KEYS } from '../../domain/gateway/revisions.js';
import { FAILURE_LABELS } from '../../domain/health/failure.js';
import { members, objectText } from '../../domain/json/raw-json.js';
import { CONSENT_LIFETIME_MS } from '../../domain/oauth/connection.js';
import { openStream, respond, respondWithError } from './answer.js';
import { rpcError, type Rejection } from './errors.js';
import type { Exchange } from './message.js';

/** The key of our one input request, under which a client sends the person's answer back. */
export const CONSENT_KEY = 'mcp-ledger/consent';

const INPUT_REFUSED = refusal(
  'input_not_relayed',
  'The server asked for sampling, elicitation or roots, which this gateway never relays.',
);

type Called = Pick<CallRequest, 'kind' | 'name'> & { readonly slug: string };

/** Sends a consent link in the form that the client understands, and always in the text too. */
function askForConsent({ response, id, era, meta }: Exchange, slug: string, ask: ConsentRequired) {
  const { kind: reason, url, replaces: requestState } = ask;
  const message =
    `Sign in to use "${slug}", then try again. ` +
    `This link is yours alone, and lasts ${CONSENT_LIFETIME_MS / 60_000} minutes: ${url}`;
  const elicitation = { mode: 'url', message, url };
  if (era === 'legacy') {
    const data = { reason, elicitations: [{ ...elicitation, elicitationId: randomUUID() }] };
    return respondWithError(response, id, rpcError(200, CODES.urlElicitation, message, data));
  }
  // A request for input that the client has not declared is forbidden, and would hide the link.
  const capabilities = members(meta?.get(META_KEYS.clientCapabilities));
  if (!members(capabilities?.get('elicitation'))?.has('url')) {
    return respondWithError(response, id, rpcError(200, CODES.refused, message, { reason, url }));
  }
  const inputRequests = { [CONSENT_KEY]: { method: 'elicitation/create', params: elicitation } };
  const result = { resultType: 'input_required', inputRequests, requestState };
  return respond(response, id, 'result', JSON.stringify(result));
}

function answerWithoutResult(
  exchange: Exchange,
  { kind, name, slug }: Called,
  ending: Exclude<Ending, { kind: 'result' }>,
): number {
  const { response, id, era } = exchange;
  const reject = (rejection: Rejection) => respondWithError(response, id, rejection);
  switch (ending.kind) {
    case 'error': {
      const isRetired = era === 'modern' && ending.code === CODES.resourceNotFound;
      const fields = isRetired && members(ending.error)?.set('code', `${CODES.invalidParams}`);
      return respond(response, id, 'error', fields ? objectText(fields) : ending.error);
    }
    case 'failed': {
      // The failure's own message may name internal hosts, which are not the caller's to know.
      const { code: reason } = ending.failure;
      const message = `The call to "${slug}" failed. ${FAILURE_LABELS[reason]}`;
      return reject(rpcError(200, CODES.internalError, message, { reason }));
    }
    case 'denied': {
      if (kind !== 'resource') return reject(invalidParams(`Unknown ${kind}: ${quoted(name)}`));
      const code = era === 'legacy' ? CODES.resourceNotFound : CODES.invalidParams;
      return reject(rpcError(200, code, 'Resource not found', { uri: name }));
    }
    case 'refused':
      return reject(ending);
    case 'input_refused':
      return reject(INPUT_REFUSED);
    case 'consent_required':
      return askForConsent(exchange, slug, ending);
    case 'cancelled':
      openStream(response);
      response.end();
      return 0;
  }
}

/** Tells a client how its call ended, in the terms of its era. A cancelled call gets no answer. */
export function answerCall(exchange: Exchange, called: Called, ending: Ending) {
  if (ending.kind !== 'result') {
    return { bytes: answerWithoutResult(exchange, called, ending), isToolError: false };
  }
  const { json, isError } = presentResult(ending.result, called.kind, called.slug, exchange.era);
  return { bytes: respond(exchange.response, exchange.id, 'result', json), isToolError: isError };
}
