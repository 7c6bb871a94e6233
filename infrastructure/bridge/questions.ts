import { randomUUID } from 'node:crypto';
import { CODES } from '../../domain/gateway/error-codes.js';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import type { Call, Caller } from './backend.js';
import { edited, failure, memberOf, noticeText, responseText } from './message.js';
import type { Notice, Outcome } from './message.js';

/** Who is asked, and on which call's stream. With no call, it is the session's GET stream. */
export interface Addressee {
  readonly caller: Caller;
  readonly call?: Call | undefined;
}

const MAX_OPEN_QUESTIONS = 1000;

/** The `elicitation/create` requests of one process. Only the caller who was asked can answer. */
export function createQuestions(write: (line: string) => void) {
  const open = new Map<string, Addressee & { readonly serverId: RawJson }>();

  const refuse = (serverId: RawJson, why: string) =>
    write(responseText(serverId, failure(`The bridge ${why}.`, CODES.serverError)));

  function send({ caller, call }: Addressee, text: string) {
    call?.send(text);
    return call !== undefined || caller.send(text);
  }

  return {
    ask(serverId: RawJson, question: Notice, to: Addressee | string) {
      if (typeof to === 'string') return refuse(serverId, to);
      if (open.size >= MAX_OPEN_QUESTIONS) return refuse(serverId, 'has too many open questions');
      const id = randomUUID();
      if (send(to, noticeText(question, `"${id}"`))) open.set(id, { ...to, serverId });
      else refuse(serverId, 'has no open stream on which to ask the caller');
    },

    reply: (caller: Caller, callerId: RawJson, outcome: Outcome) => {
      const id = stringOf(callerId) ?? '';
      const question = open.get(id);
      if (question?.caller !== caller) return;
      open.delete(id);
      write(responseText(question.serverId, outcome));
    },

    /** Passes on the server's cancellation of a question. */
    withdraw({ method, params }: Notice) {
      const serverId = memberOf(params, 'requestId');
      for (const [id, question] of open) {
        if (question.serverId !== serverId) continue;
        open.delete(id);
        send(question, noticeText({ method, params: edited(params, { requestId: `"${id}"` }) }));
      }
    },

    endWith(call: Call) {
      for (const [id, question] of open) {
        if (question.call !== call) continue;
        open.delete(id);
        refuse(question.serverId, 'got no answer before the call ended');
      }
    },
  };
}
