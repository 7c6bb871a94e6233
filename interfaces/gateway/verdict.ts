import type { CallOutcome } from '../../application/ports/upstream.js';
import type { CallOutcomeName } from '../../domain/calls/call-record.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { presentResult } from '../../domain/gateway/presenting.js';
import type { Era } from '../../domain/gateway/revisions.js';
import { FAILURE_LABELS } from '../../domain/health/failure.js';
import { members, objectText, type RawJson } from '../../domain/json/raw-json.js';
import { invalidParams, quoted, refusal, rpcError, type RpcError } from './errors.js';
import type { CallKind } from './offers.js';

/** How a call ended: what to record, and what to answer. A cancelled call gets no answer. */
export interface Verdict {
  readonly outcome: CallOutcomeName;
  readonly reason?: string | undefined;
  readonly answer?: RpcError | { readonly member: 'result' | 'error'; readonly json: RawJson };
}

export function refused(error: RpcError, outcome: CallOutcomeName = 'refused'): Verdict {
  const stated = error.data?.reason;
  const implied = error.code === CODES.headerMismatch ? 'header_mismatch' : 'invalid_params';
  return { outcome, reason: typeof stated === 'string' ? stated : implied, answer: error };
}

/** Unknown, withdrawn and forbidden are all alike, so that a caller learns nothing by asking. */
export function denied(kind: CallKind, name: string, era: Era): Verdict {
  const code = era === 'legacy' ? CODES.resourceNotFound : CODES.invalidParams;
  const answer =
    kind === 'resource'
      ? rpcError(200, code, 'Resource not found', { uri: name })
      : invalidParams(`Unknown ${kind}: ${quoted(name)}`);
  return { outcome: 'denied', answer };
}

const INPUT_REFUSED = refusal(
  200,
  'input_not_relayed',
  'The server asked for sampling, elicitation or roots, which this gateway never relays.',
);

export function verdictOn(outcome: CallOutcome, kind: CallKind, slug: string, era: Era): Verdict {
  switch (outcome.kind) {
    case 'result': {
      const { json, isError } = presentResult(outcome.result, kind, slug, era);
      return { outcome: isError ? 'tool_error' : 'ok', answer: { member: 'result', json } };
    }
    case 'error': {
      const isRetired = era === 'modern' && outcome.code === CODES.resourceNotFound;
      const fields = isRetired && members(outcome.error)?.set('code', `${CODES.invalidParams}`);
      const json = fields ? objectText(fields) : outcome.error;
      return { outcome: 'error', reason: `${outcome.code}`, answer: { member: 'error', json } };
    }
    case 'failed': {
      // The failure's own message may name internal hosts, which are not the caller's to know.
      const { code: reason } = outcome.failure;
      const message = `The call to "${slug}" failed. ${FAILURE_LABELS[reason]}`;
      const answer = rpcError(200, CODES.internalError, message, { reason });
      return { outcome: 'failed', reason, answer };
    }
    case 'input_refused':
      return refused(INPUT_REFUSED);
    case 'cancelled':
      return { outcome: 'cancelled' };
  }
}
