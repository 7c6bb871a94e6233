import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import type { Backend, Caller, Link } from './backend.js';
import { failure, memberOf, responseText, type Message, type Outcome } from './message.js';
import { createRawTransport, type Exchange } from './raw-transport.js';

export type RequestMessage = Extract<Message, { kind: 'request' }>;
export type Session = ReturnType<typeof createSession>;

interface OpenCall {
  readonly id: RawJson;
  /** Ends the call's stream and tells the server to stop. */
  readonly cancel: (outcome?: Outcome) => void;
}

const ENDED = failure('The session ended before the server answered.');

const isSameId = (one: RawJson, other: RawJson | undefined) =>
  one === other || (stringOf(one) ?? 0) === stringOf(other);

/** One caller's session, from the `initialize` that is `handshake` until its end. */
export function createSession(handshake: RequestMessage, idleMs: number) {
  const id = randomUUID();
  const transport = createRawTransport(id);
  const calls = new Set<OpenCall>();
  const ending = new AbortController();
  let link: Link | undefined;
  let listening: Exchange | undefined;
  let openExchanges = 0;

  const idleTimer = setTimeout(() => openExchanges === 0 && end(), idleMs);
  const caller: Caller = {
    canElicit: memberOf(memberOf(handshake.params, 'capabilities'), 'elicitation') !== undefined,
    ended: ending.signal,
    send(text) {
      listening?.send(text);
      return listening !== undefined;
    },
    end,
  };

  function end() {
    if (ending.signal.aborted) return;
    clearTimeout(idleTimer);
    for (const call of calls) call.cancel(ENDED);
    listening = undefined;
    ending.abort();
    transport.close();
  }

  async function accept(request: IncomingMessage, response: ServerResponse, message?: Message) {
    openExchanges++;
    const exchange = await transport.accept(request, response, message);
    void exchange.closed.then(() => {
      if (listening === exchange) listening = undefined;
      openExchanges--;
      return ending.signal.aborted || idleTimer.refresh();
    });
    return exchange;
  }

  function startCall({ id: callId, method, params }: RequestMessage, exchange: Exchange) {
    const cancelling = new AbortController();
    const open: OpenCall = {
      id: callId,
      cancel(outcome) {
        if (finish(outcome)) cancelling.abort();
      },
    };
    function finish(outcome?: Outcome) {
      if (!calls.delete(open)) return false;
      exchange.finish(outcome && responseText(callId, outcome));
      return true;
    }
    calls.add(open);
    // No stream can be resumed, so a caller who has left can never get the answer.
    void exchange.closed.then(() => open.cancel());
    const { send } = exchange;
    link?.call({ method, params, caller, cancelled: cancelling.signal, send, answer: finish });
  }

  function deliver(message: Message, exchange: Exchange) {
    if (message.kind === 'request') return startCall(message, exchange);
    if (message.kind === 'response') return link?.reply(message.id, message.outcome);
    if (message.method !== 'notifications/cancelled') return link?.notify(message);
    const requestId = memberOf(message.params, 'requestId');
    for (const call of calls) if (isSameId(call.id, requestId)) call.cancel();
  }

  return {
    id,
    ended: ending.signal,
    isIdle: () => link !== undefined && openExchanges === 0,
    end,

    /** Answers the handshake. If no process can serve it, that is left undone and the error given. */
    async open(request: IncomingMessage, response: ServerResponse, backend: Backend) {
      const exchange = await accept(request, response, handshake);
      void exchange.closed.then(() => link ?? end());
      if (exchange.isAccepted) {
        const opened = await backend.open(caller, handshake.params);
        if ('refusal' in opened) return opened.refusal;
        if (ending.signal.aborted) return ENDED;
        link = opened;
        exchange.finish(responseText(handshake.id, ['result', link.greeting]));
      }
      exchange.begin();
      return undefined;
    },

    async handle(request: IncomingMessage, response: ServerResponse, message?: Message) {
      const exchange = await accept(request, response, message);
      exchange.begin();
      if (!exchange.isAccepted) return;
      if (message) deliver(message, exchange);
      else if (request.method === 'GET') listening = exchange;
      else end();
    },
  };
}
