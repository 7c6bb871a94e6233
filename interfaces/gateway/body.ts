import type { IncomingMessage } from 'node:http';
import { CODES } from '../../domain/gateway/error-codes.js';
import { refusal, rpcError, type RpcError } from './errors.js';

const MAX_REQUEST_BYTES = 1024 * 1024;

const TOO_LARGE = refusal(413, 'too_large', 'A request may be at most 1 MiB.');
const NOT_JSON = rpcError(415, CODES.invalidRequest, 'Content-Type must be application/json.');

/**
 * Calls `done` once, unless the caller hangs up first. The rest of a refused body is discarded as
 * it arrives: closing the connection instead would lose the answer for a client still sending.
 */
export function readBody(request: IncomingMessage, done: (body: Buffer | RpcError) => void) {
  const { 'content-type': type = '', 'content-length': declared } = request.headers;
  if (!/^application\/json\s*(;|$)/i.test(type)) return done(NOT_JSON);
  if (Number(declared) > MAX_REQUEST_BYTES) return done(TOO_LARGE);
  const chunks: Buffer[] = [];
  let bytes = 0;
  const onEnd = () => done(chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks));
  function onData(chunk: Buffer) {
    chunks.push(chunk);
    if ((bytes += chunk.length) <= MAX_REQUEST_BYTES) return;
    request.off('data', onData).off('end', onEnd);
    done(TOO_LARGE);
  }
  request.on('data', onData).on('end', onEnd);
}
