import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { CODES } from '../../domain/gateway/error-codes.js';
import { LATEST_LEGACY_REVISION, LEGACY_REVISIONS } from '../../domain/gateway/revisions.js';
import { stringOf, type RawJson } from '../../domain/json/raw-json.js';
import type { Backend, BridgeOptions, Call, Caller } from './backend.js';
import { DONE, edited, failure, memberOf, noticeText, type Outcome } from './message.js';
import { startServerProcess, type Routing, type ServerProcess } from './server-process.js';

/** The wait before a restart doubles from `first` to `last`, until a process lasts for `last`. */
const BACK_OFF_MS = { first: 100, last: 30_000 };
/** Callers wait for a restart that is this near. Otherwise they are told at once. */
const NEAR_RESTART_MS = 1000;
const MAX_ABANDONED_CALLS = 10_000;

const LISTS = ['tools', 'prompts', 'resources'];
const listChanged = (list: string) => `notifications/${list}/list_changed`;
/** With these, one caller could read or undo what another has begun. */
const NEEDS_OWN_PROCESS = /^(tasks\/|resources\/(un)?subscribe$)/;
const NEVER_ASKS = /^ping$|\/list$/;

/** Stdio does not say which call a question is for, so it is passed on only beyond doubt. */
function createAttribution(callMs: number) {
  /** A server need not honour a cancellation, so such a call may ask for as long as a call lasts. */
  const abandoned = new LRUCache<RawJson, Caller>({ max: MAX_ABANDONED_CALLS, ttl: callMs });
  return {
    onAbandoned({ method, caller }, id) {
      if (!NEVER_ASKS.test(method)) abandoned.set(id, caller);
    },
    onLateAnswer: (id) => void abandoned.delete(id),
    addressee(open) {
      abandoned.purgeStale();
      const calls = open.filter(({ method }) => !NEVER_ASKS.test(method));
      const call = calls.at(-1);
      const callers = new Set([...calls.map(({ caller }) => caller), ...abandoned.values()]);
      if (!call || callers.size > 1 || abandoned.size === MAX_ABANDONED_CALLS) {
        return "can't tell whose call this question belongs to. Run it with --per-session";
      }
      if (!call.caller.canElicit) return "has a caller who can't answer questions";
      return { caller: call.caller, call };
    },
  } satisfies Partial<Routing>;
}

/** The process's answer to `initialize`, less what can't be shared, in a revision the caller has. */
function greetingFor(greeting: RawJson, params: RawJson | undefined) {
  const offered = memberOf(greeting, 'capabilities');
  const resources = memberOf(offered, 'resources');
  const capabilities = edited(offered, {
    tasks: undefined,
    resources: resources && edited(resources, { subscribe: undefined }),
  });
  const asked = stringOf(memberOf(params, 'protocolVersion')) ?? '';
  const spoken = stringOf(memberOf(greeting, 'protocolVersion')) ?? '';
  const isOlder = LEGACY_REVISIONS.includes(asked) && asked < spoken;
  return edited(greeting, { capabilities, ...(isOlder && { protocolVersion: `"${asked}"` }) });
}

type State =
  { readonly server: ServerProcess; readonly greeting: RawJson } | { readonly refusal: Outcome };

/** Serves every session from one process, which is initialized once and restarted if it ends. */
export function sharedProcess(options: BridgeOptions): Backend {
  const { callMs, version, log } = options;
  const callers = new Set<Caller>();
  const live = new Set<ServerProcess>();
  const closing = new AbortController();
  const handshake = JSON.stringify({
    protocolVersion: LATEST_LEGACY_REVISION,
    capabilities: { elicitation: { form: {} } },
    clientInfo: { name: 'mcp-ledger-bridge', version },
  });
  let backOffMs = BACK_OFF_MS.first;
  let hasServed = false;
  let isReady = false;
  let state: Promise<State>;

  function announce(method: string) {
    for (const caller of callers) caller.send(noticeText({ method }));
  }

  async function launch(): Promise<State> {
    if (closing.signal.aborted) return { refusal: failure('The bridge is shutting down.') };
    let readyAt = Infinity;
    const server = startServerProcess(options, {
      ...createAttribution(callMs),
      onNotice({ method }) {
        if (LISTS.some((list) => method === listChanged(list))) announce(method);
      },
      onEnd(why) {
        isReady = false;
        if (performance.now() - readyAt >= BACK_OFF_MS.last) backOffMs = BACK_OFF_MS.first;
        if (hasServed && !closing.signal.aborted) restart(server, why);
      },
    });
    live.add(server);
    void server.gone.then(() => live.delete(server));
    const outcome = await server.initialize(handshake);
    if (outcome[0] === 'error') return { refusal: outcome };
    const [, greeting] = outcome;
    server.notify({ method: 'notifications/initialized' });
    // A new process may list other things than the last did.
    const offered = memberOf(greeting, 'capabilities');
    for (const list of LISTS) if (memberOf(offered, list)) announce(listChanged(list));
    [hasServed, isReady, readyAt] = [true, true, performance.now()];
    return { server, greeting };
  }

  function restart(ended: ServerProcess, why: string) {
    const waitMs = backOffMs;
    backOffMs = Math.min(2 * waitMs, BACK_OFF_MS.last);
    log(`${why} It is started again in ${waitMs / 1000} s.`);
    const paused = sleep(waitMs, undefined, { signal: closing.signal }).catch(() => undefined);
    // The old process may hold a lock or a port that the new one needs.
    const due = Promise.all([paused, ended.gone]);
    if (waitMs <= NEAR_RESTART_MS) {
      state = due.then(launch);
    } else {
      state = Promise.resolve({ refusal: failure(`${why} The bridge is waiting to restart it.`) });
      void due.then(() => void (state = launch()));
    }
  }

  async function forward(call: Call) {
    if (call.method === 'logging/setLevel') return call.answer(DONE);
    if (NEEDS_OWN_PROCESS.test(call.method) || memberOf(call.params, 'task')) {
      const message = 'Tasks and subscriptions need a bridge that runs with --per-session.';
      return call.answer(failure(message, CODES.methodNotFound));
    }
    const now = await state;
    if ('refusal' in now) call.answer(now.refusal);
    else now.server.forward(call);
  }

  return {
    async start() {
      const first = await (state = launch());
      return 'refusal' in first ? first.refusal : undefined;
    },
    isReady: () => isReady,

    async open(caller, params) {
      const now = await state;
      if ('refusal' in now) return now;
      if (!caller.ended.aborted) callers.add(caller);
      caller.ended.addEventListener('abort', () => callers.delete(caller));
      return {
        greeting: greetingFor(now.greeting, params),
        call: (call) => void forward(call),
        // One caller's notifications say nothing about a process that all of them use.
        notify: () => undefined,
        reply(id, outcome) {
          for (const server of live) server.reply(caller, id, outcome);
        },
      };
    },

    async close() {
      closing.abort();
      await Promise.all([...live].map((server) => server.stop('was ended with the bridge')));
    },
  };
}
