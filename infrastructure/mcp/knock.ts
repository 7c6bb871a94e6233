import { members, stringOf } from '../../domain/json/raw-json.js';
import { unexpected } from './answer.js';
import type { Exchange } from './exchange.js';
import { CODES, INITIALIZE_PARAMS } from './protocol.js';

/** How a server of 2026-07-28 turns `initialize` down, having let the caller in. */
const MODERN_REFUSALS: readonly unknown[] = [CODES.unsupportedVersion, CODES.headerMismatch];

/** Sends `initialize` and nothing else. Throws unless an MCP server answers it. */
export async function knock(exchange: Exchange): Promise<number> {
  const answer = await exchange.request({ method: 'initialize', params: INITIALIZE_PARAMS });
  if (MODERN_REFUSALS.includes(answer.error?.code) && answer.status === 400) return answer.status;
  if (answer.result === undefined) throw exchange.failure('initialize', answer);
  if (stringOf(members(answer.result)?.get('protocolVersion')) === undefined) {
    throw unexpected('The answer to initialize lacks protocolVersion.');
  }
  return answer.status;
}
