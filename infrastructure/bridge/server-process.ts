import { CODES } from '../../domain/gateway/error-codes.js';
import type { RawJson } from '../../domain/json/raw-json.js';
import type { BridgeOptions, Call } from './backend.js';
import { startChild } from './child.js';
import { outlineOf, splitLines } from './lines.js';
import {
  DONE,
  edited,
  failure,
  MAX_MESSAGE_BYTES,
  memberOf,
  noticeText,
  readMessage,
  responseText,
  TOO_LARGE,
  type Notice,
  type Outcome,
} from './message.js';
import { createQuestions, type Addressee } from './questions.js';

const MAX_UNREAD_BYTES = 4 * MAX_MESSAGE_BYTES;
const MAX_OPEN_CALLS = 10_000;
const MAX_LOGGED_LINES = 10;

/** How a mode of the bridge deals with what a process sends unasked. */
export interface Routing {
  /** Who gets a question, or why nobody does, as the end of a sentence about the bridge. */
  addressee(open: readonly Call[]): Addressee | string;
  onNotice(notice: Notice): void;
  /** Hears of a call that was given up, and that the server may still be working on. */
  onAbandoned?(call: Call, id: RawJson): void;
  onLateAnswer?(id: RawJson): void;
  /** Hears once that the process can serve no more. */
  onEnd(why: string): void;
}

interface Sent {
  readonly call: Call;
  readonly progressToken: RawJson | undefined;
  readonly timer: NodeJS.Timeout;
}

export type ServerProcess = ReturnType<typeof startServerProcess>;

/** Speaks JSON-RPC with one process. Every request gets an id and a progress token of its own. */
export function startServerProcess(options: BridgeOptions, routing: Routing) {
  const { program, startMs, callMs, log } = options;
  const sent = new Map<RawJson, Sent>();
  const greeted = withResolver<Outcome>();
  const gone = withResolver<void>();
  const handshakeId = '0';
  let lastId = 0;
  let skippedLines = 0;
  let ending: string | undefined;
  let watchdog: NodeJS.Timeout | undefined;

  const onOutput = splitLines(MAX_MESSAGE_BYTES, {
    onLine,
    onTooLong: (outline) => skip(outline, TOO_LARGE),
  });
  const child = startChild(program, onOutput, (how) => void stop(how));
  const questions = createQuestions(child.write);
  process.on('exit', child.kill);

  function stop(how: string) {
    if (ending !== undefined) return gone.promise;
    ending = `The server's process ${how}.`;
    clearTimeout(watchdog);
    greeted.resolve(failure(ending));
    const lost = failure(`${ending} The call may have taken effect, and is not sent again.`);
    for (const id of sent.keys()) take(id)?.answer(lost);
    routing.onEnd(ending);
    void child.stop().then(() => {
      process.off('exit', child.kill);
      return gone.resolve();
    });
    return gone.promise;
  }

  function take(id: RawJson) {
    const { call, timer } = sent.get(id) ?? {};
    sent.delete(id);
    clearTimeout(timer);
    if (call) questions.endWith(call);
    return call;
  }

  function abandon(id: RawJson) {
    if (!sent.has(id)) return undefined;
    child.write(noticeText({ method: 'notifications/cancelled', params: `{"requestId":${id}}` }));
    const call = take(id);
    if (call) routing.onAbandoned?.(call, id);
    return call;
  }

  function settle(id: RawJson, outcome: Outcome) {
    if (id === handshakeId) greeted.resolve(outcome);
    else if (sent.has(id)) take(id)?.answer(outcome);
    else routing.onLateAnswer?.(id);
  }

  /** Drops a line, and fails only the call that it answers, if that can be told. */
  function skip(outline: string, fault: string) {
    if (++skippedLines <= MAX_LOGGED_LINES) {
      const more = skippedLines === MAX_LOGGED_LINES ? ' Further ones are not reported.' : '';
      log(`Skipped a line of the server's output that is ${fault}.${more}`);
    }
    const message = readMessage(outline);
    if (message?.kind === 'response') settle(message.id, failure(`The answer is ${fault}.`));
    if (message?.kind === 'request') {
      child.write(responseText(message.id, failure(`The request is ${fault}.`)));
    }
  }

  function onLine(line: string) {
    if (ending !== undefined || !line.trim()) return;
    const message = readMessage(line);
    if (!message) return skip(outlineOf(line), 'not valid JSON-RPC');
    clearTimeout(watchdog);
    watchdog = undefined;
    if (message.kind === 'response') settle(message.id, message.outcome);
    else if (message.kind === 'request') onRequest(message.id, message);
    else if (message.method === 'notifications/progress') onProgress(message);
    else if (message.method === 'notifications/cancelled') questions.withdraw(message);
    else routing.onNotice(message);
  }

  function onRequest(id: RawJson, request: Notice) {
    if (request.method === 'elicitation/create') {
      const open = Array.from(sent.values(), ({ call }) => call);
      return questions.ask(id, request, routing.addressee(open));
    }
    const refusal = failure('The bridge does not pass on this request.', CODES.methodNotFound);
    child.write(responseText(id, request.method === 'ping' ? DONE : refusal));
  }

  function onProgress({ method, params }: Notice) {
    const { call, progressToken, timer } = sent.get(memberOf(params, 'progressToken') ?? '') ?? {};
    if (progressToken === undefined) return;
    timer?.refresh();
    call?.send(noticeText({ method, params: edited(params, { progressToken }) }));
  }

  /** Ends a process that has been silent for as long as a call may be, and then ignores a ping. */
  function watch() {
    watchdog ??= setTimeout(() => {
      child.write(noticeText({ method: 'ping' }, String(++lastId)));
      watchdog = setTimeout(() => void stop('stopped answering'), startMs);
    }, callMs);
  }

  function forward(call: Call) {
    if (call.cancelled.aborted) return;
    if (ending !== undefined) return call.answer(failure(`${ending} The call was not sent.`));
    if (child.unreadBytes() > MAX_UNREAD_BYTES || sent.size >= MAX_OPEN_CALLS) {
      return call.answer(failure("The server's process is too far behind. The call was not sent."));
    }
    const id = String(++lastId);
    const meta = memberOf(call.params, '_meta');
    const progressToken = memberOf(meta, 'progressToken');
    const params = meta
      ? edited(call.params, { _meta: edited(meta, { progressToken: progressToken && id }) })
      : call.params;
    const late = `The server gave no answer and no progress for ${callMs / 1000} s.`;
    const timer = setTimeout(() => abandon(id)?.answer(failure(late)), callMs);
    sent.set(id, { call, progressToken, timer });
    call.cancelled.addEventListener('abort', () => void abandon(id));
    child.write(noticeText({ method: call.method, params }, id));
    watch();
  }

  async function initialize(params: RawJson): Promise<Outcome> {
    child.write(noticeText({ method: 'initialize', params }, handshakeId));
    const late = `did not answer initialize within ${startMs / 1000} s`;
    const timer = setTimeout(() => void stop(late), startMs);
    const outcome = await greeted.promise;
    clearTimeout(timer);
    if (outcome[0] === 'error') void stop('refused to initialize');
    return outcome;
  }

  return {
    initialize,
    forward,
    notify: (notice: Notice) => child.write(noticeText(notice)),
    reply: questions.reply,
    isEnding: () => ending !== undefined,
    /** Resolves when the process and all that it started have ended. */
    gone: gone.promise,
    stop,
  };
}

/** `Promise.withResolvers` is not in Node 20. */
function withResolver<Value>() {
  let resolve: (value: Value) => void;
  const promise = new Promise<Value>((given) => (resolve = given));
  return { promise, resolve: (value: Value) => resolve(value) };
}
