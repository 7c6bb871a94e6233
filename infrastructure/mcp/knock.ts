import { members, stringOf } from '../../domain/json/raw-json.js';
import { unexpected } from './answer.js';
import type { Exchange } from './exchange.js';
import { INITIALIZE_PARAMS, isModernRefusal } from './protocol.js';

/** Sends `initialize` and nothing else. Throws unless an MCP server answers it. */
export async function knock(exchange: Exchange): Promise<number> {
  const answer = await exchange.request({ method: 'initialize', params: INITIALIZE_PARAMS });
  // A server of 2026-07-28 turns it down, having let the caller in.
  if (isModernRefusal(answer.error?.code) && answer.status === 400) return answer.status;
  if (answer.result === undefined) throw exchange.failure('initialize', answer);
  if (stringOf(members(answer.result)?.get('protocolVersion')) === undefined) {
    throw unexpected('The answer to initialize lacks protocolVersion.');
  }
  return answer.status;
}
