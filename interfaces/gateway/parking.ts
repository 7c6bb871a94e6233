// A server from before 2026-07-28 asks in the middle of a call, but a client of that revision is
// asked by a result and answers with a new request. So the call is parked on its replica, and each
// new request, on whichever replica, takes the answer to it and waits for what it says next.
import { randomUUID } from 'node:crypto';
import type { Asking, CallRequest } from '../../application/gateway/call.js';
import { refusal } from '../../application/gateway/ending.js';
import { NO_ANSWER } from '../../application/gateway/questions.js';
import { SMALL_BYTES } from '../../application/ports/budget.js';
import type { Relay } from '../../application/ports/relay.js';
import type { Reply } from '../../application/ports/upstream.js';
import { deferred } from '../../domain/deferred.js';
import { QUESTION_LIMITS } from '../../domain/gateway/questions.js';
import { members, stringOf, type RawJson } from '../../domain/json/raw-json.js';
import { addressOf, ANSWER_TOO_LARGE, NO_SUCH_QUESTION, QUESTION_PREFIX } from './asking.js';
import { inputRequired } from './call-answer.js';
import type { Rejection } from './errors.js';
import type { Exchange } from './message.js';
import { errorOf, type Answer } from './outlet.js';

/** A request that waits for a parked call makes sure this often that the call is still there. */
const PROBE_MS = 10_000;

const LOST = refusal(
  'call_lost',
  'The replica that held this call has stopped. The server may have run it.',
);

type Called = Pick<CallRequest, 'caller' | 'method' | 'name'>;

type ToParked =
  | {
      readonly type: 'answer';
      readonly round: string;
      readonly responses: RawJson;
      readonly replyTo: string;
    }
  | { readonly type: 'hang_up'; readonly replyTo: string }
  | { readonly type: 'probe' };

interface Question {
  readonly key: string;
  readonly params: RawJson;
  readonly resolve: (reply: Reply) => void;
}

const parkedAt = ({ caller, method, name }: Called, call: string) =>
  addressOf(caller, method, name, call);

export class ParkedCall implements Asking {
  readonly #relay: Relay;
  readonly #id = randomUUID();
  readonly #address: string;
  #onHangUp: (() => void) | undefined;
  /** Answers the client's request that is open now, if one is. */
  #respond: ((answer: Answer) => void) | undefined;
  #replyTo: string | undefined;
  /** The client has been sent the first of these, unless one of its requests is open. */
  readonly #questions: Question[] = [];
  #round = 0;
  #stopListening: (() => void) | undefined;
  /** How the call ended while the person was thinking. */
  #last: Answer | undefined;
  #expiry: NodeJS.Timeout | undefined;

  constructor(relay: Relay, called: Called, first: (answer: Answer) => void, onHangUp: () => void) {
    this.#relay = relay;
    this.#address = parkedAt(called, this.#id);
    this.#respond = first;
    this.#onHangUp = onHangUp;
  }

  /** Whether the call has outlived the request that began it. */
  get isParked(): boolean {
    return this.#stopListening !== undefined;
  }

  ask(key: string, params: RawJson): Promise<Reply> {
    this.#stopListening ??= this.#relay.listen(this.#address, (message) =>
      this.#hear(JSON.parse(message) as ToParked),
    );
    const { promise, resolve } = deferred<Reply>();
    this.#questions.push({ key, params, resolve });
    this.#putNext();
    return promise;
  }

  end(): void {
    for (const { resolve } of this.#questions.splice(0)) resolve(NO_ANSWER);
  }

  /** A short answer for which no request is open is kept for as long as a question would wait. */
  finish(answer: Answer = errorOf(NO_SUCH_QUESTION)): void {
    // The request, with its arguments, must not be kept with the answer.
    this.#onHangUp = undefined;
    clearTimeout(this.#expiry);
    const stop = () => this.#stopListening?.();
    if (this.#respond || answer.value.length > SMALL_BYTES) {
      this.#respond?.(answer);
      return stop();
    }
    this.#last = answer;
    this.#expiry = setTimeout(stop, QUESTION_LIMITS.waitMs).unref();
  }

  #putNext() {
    const [question, respond] = [this.#questions[0], this.#respond];
    if (!question || !respond) return;
    this.#respond = this.#replyTo = undefined;
    const state = JSON.stringify(`${QUESTION_PREFIX}${this.#id}/${this.#round}`);
    respond(inputRequired(new Map([[question.key, question.params]]), state));
  }

  #hear(message: ToParked) {
    if (message.type === 'probe') return;
    const { replyTo } = message;
    if (message.type === 'hang_up')
      return replyTo === this.#replyTo ? this.#onHangUp?.() : undefined;
    const respond = (answer: Answer) => void this.#relay.send(replyTo, JSON.stringify(answer));
    if (this.#respond || message.round !== `${this.#round}`)
      return respond(errorOf(NO_SUCH_QUESTION));
    [this.#respond, this.#replyTo] = [respond, replyTo];
    if (this.#last) return this.finish(this.#last);
    // A request that lacks the answer is asked again.
    const result = members(message.responses)?.get(this.#questions[0]?.key ?? '');
    if (result !== undefined) {
      this.#round++;
      this.#questions.shift()?.resolve({ result });
    }
    this.#putNext();
  }
}

/** The parked call and the round that a request's state names, if it is one of the gateway's. */
export function parkedStateOf({ era, params }: Exchange) {
  const state = era === 'modern' ? stringOf(params.get('requestState')) : undefined;
  return state?.startsWith(QUESTION_PREFIX)
    ? state.slice(QUESTION_PREFIX.length).split('/')
    : undefined;
}

/** Takes the answers in a request to the parked call, and answers the request as that call says. */
export async function resumeCall(
  relay: Relay,
  { outlet, id, params }: Exchange,
  called: Called,
  [call = '', round = '']: readonly string[],
  stopped: AbortSignal,
): Promise<Rejection | undefined> {
  const responses = params.get('inputResponses') ?? '{}';
  if (responses.length > QUESTION_LIMITS.characters) return ANSWER_TOO_LARGE;
  const [replyTo, outcome] = [randomUUID(), deferred<Answer | undefined>()];
  const tell = (message: ToParked) => relay.send(parkedAt(called, call), JSON.stringify(message));
  let isWaiting = true;
  function hangUp(answer?: Answer) {
    if (isWaiting) void tell({ type: 'hang_up', replyTo });
    outcome.resolve(answer);
  }
  const onStop = () => hangUp(errorOf(stopped.reason as Rejection));
  const stopListening = relay.listen(replyTo, (message) =>
    outcome.resolve(JSON.parse(message) as Answer),
  );
  const probing = setInterval(() => {
    outlet.keepAlive();
    // The last answer may be on its way while the probe finds the call gone.
    void tell({ type: 'probe' }).then(
      (isThere) => isThere || setTimeout(outcome.resolve, PROBE_MS / 2, errorOf(LOST)).unref(),
    );
  }, PROBE_MS);
  try {
    if (!(await tell({ type: 'answer', round, responses, replyTo }))) return NO_SUCH_QUESTION;
    outlet.onHangUp(hangUp);
    stopped.addEventListener('abort', onStop);
    if (stopped.aborted) onStop();
    const answer = await outcome.promise;
    if (answer) outlet.respond(id, answer);
    return undefined;
  } finally {
    isWaiting = false;
    clearInterval(probing);
    stopListening();
    stopped.removeEventListener('abort', onStop);
  }
}
