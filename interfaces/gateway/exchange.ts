import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Era } from '../../domain/gateway/revisions.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import type { Admitted } from './admission.js';
import type { Message } from './message.js';

/** One well-formed request of an admitted caller, and the means to answer it. */
export interface Exchange {
  readonly request: IncomingMessage;
  readonly response: ServerResponse;
  readonly caller: Admitted;
  readonly era: Era;
  readonly id: RawJson;
  readonly params: Message['params'];
  readonly meta: Message['meta'];
  readonly requestBytes: number;
}
