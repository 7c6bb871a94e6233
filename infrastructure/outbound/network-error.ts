import { OutboundError } from '../../application/ports/outbound.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOTFOUND: 'The host name was not found',
  EAI_AGAIN: 'The host name could not be resolved',
  ECONNREFUSED: 'The connection was refused',
  ECONNRESET: 'The connection was reset',
  EHOSTUNREACH: 'There is no route to the host',
  ENETUNREACH: 'There is no route to the network',
  ETIMEDOUT: 'The connection timed out',
  UND_ERR_CONNECT_TIMEOUT: 'The connection timed out',
  UND_ERR_SOCKET: 'The server closed the connection',
};

/** Words an error by its code alone: the messages of Node and undici name resolved addresses. */
export function networkError(error: Error, hasAnswered: boolean): OutboundError {
  if (error instanceof OutboundError) return error;
  const code = 'code' in error && typeof error.code === 'string' ? error.code : error.name;
  if (hasAnswered) return new OutboundError('unexpected_response', 'The answer was cut off.');
  if (code === 'UND_ERR_INVALID_ARG' || code === 'UND_ERR_NOT_SUPPORTED') {
    return new OutboundError('settings_problem', "A header's name or value cannot be sent.");
  }
  if (code === 'UND_ERR_HEADERS_OVERFLOW') {
    return new OutboundError('too_large', "The answer's headers are too large.");
  }
  if (error.name === 'HTTPParserError') {
    return new OutboundError('unexpected_response', 'The answer is not HTTP.');
  }
  const fallback = /CERT|TLS|SSL|SIGNATURE/.test(code) ? 'TLS failed' : 'The connection failed';
  return new OutboundError('unreachable', `${CAUSES[code] ?? fallback} (${code}).`);
}

export const timedOut = (timeoutMs: number) =>
  new OutboundError('timeout', `No complete answer within ${timeoutMs / 1000} s.`);

export const SHREDDED = 'The answer comes in too many tiny pieces.';
