// How a client from before 2026-07-28 is asked: by a request on its call's stream.
import { randomUUID } from 'node:crypto';
import type { Admitted } from '../../application/gateway/admission.js';
import type { Asking } from '../../application/gateway/call.js';
import { refusal, type Refused } from '../../application/gateway/ending.js';
import { NO_ANSWER } from '../../application/gateway/questions.js';
import type { Relay } from '../../application/ports/relay.js';
import type { Reply } from '../../application/ports/upstream.js';
import { CODES } from '../../domain/gateway/error-codes.js';
import { ELICIT, QUESTION_LIMITS } from '../../domain/gateway/questions.js';
import { isObject, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { rpcError, type Rejection } from './errors.js';
import type { Response } from './message.js';
import type { HttpOutlet } from './outlet.js';

/** Every id and state that the gateway gives out with a question begins with this. */
export const QUESTION_PREFIX = 'mcp-ledger/question/';

export const NO_SUCH_QUESTION: Refused = refusal(
  'question_expired',
  'No question waits for this answer: it has been answered, or its call has ended.',
);

export const ANSWER_TOO_LARGE = refusal(
  'too_large',
  `An answer may be at most ${QUESTION_LIMITS.characters} characters.`,
);

/** The address holds the credential, so knowing a question's id is not enough to answer it. */
export const addressOf = ({ credentialId, gateway }: Admitted, ...rest: string[]) =>
  JSON.stringify([credentialId, gateway.id, ...rest]);

export function askOnStream(relay: Relay, caller: Admitted, stream: HttpOutlet): Asking {
  const open = new Map<RawJson, (reply: Reply) => void>();
  return {
    ask: (_, params) =>
      new Promise((resolve) => {
        const name = QUESTION_PREFIX + randomUUID();
        const id = JSON.stringify(name);
        const stop = relay.listen(addressOf(caller, name), (message) =>
          settle(JSON.parse(message) as Reply),
        );
        function settle(reply: Reply) {
          stop();
          open.delete(id);
          resolve(reply);
        }
        open.set(id, settle);
        stream.send(ELICIT, params, id);
      }),

    end() {
      for (const [id, settle] of open) {
        stream.send('notifications/cancelled', `{"requestId":${id}}`);
        settle(NO_ANSWER);
      }
    },
  };
}

/** Takes a client's response to the replica that asked. One to no question of ours is passed over. */
export async function passAnswerOn(
  relay: Relay,
  caller: Admitted,
  { id, reply }: Response,
): Promise<Rejection | undefined> {
  const name = stringOf(id);
  if (!name?.startsWith(QUESTION_PREFIX)) return undefined;
  const value = 'result' in reply ? reply.result : reply.error;
  if (!isObject(value)) return rpcError(400, CODES.invalidRequest, 'An answer must be an object.');
  if (value.length > QUESTION_LIMITS.characters) return ANSWER_TOO_LARGE;
  const isTaken = await relay.send(addressOf(caller, name), JSON.stringify(reply));
  const { message, reason } = NO_SUCH_QUESTION;
  return isTaken ? undefined : rpcError(400, CODES.refused, message, { reason });
}
