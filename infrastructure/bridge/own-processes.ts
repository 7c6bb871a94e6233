import { sessionLimit, type Backend, type BridgeOptions, type Caller } from './backend.js';
import { edited, failure, memberOf, noticeText } from './message.js';
import { startServerProcess, type ServerProcess } from './server-process.js';

/** Gives each session a process, which lasts exactly as long as the session. */
export function ownProcesses(options: BridgeOptions): Backend {
  const { maxSessions, log } = options;
  /** A process keeps its place until it has really ended, so the limit bounds the processes. */
  const live = new Set<ServerProcess>();

  function startFor(caller: Caller) {
    const server = startServerProcess(options, {
      addressee: (open) => ({ caller, call: open.at(-1) }),
      onNotice: (notice) => void caller.send(noticeText(notice)),
      onEnd(why) {
        if (!caller.ended.aborted) log(`${why} Its session has ended.`);
        caller.end();
      },
    });
    live.add(server);
    void server.gone.then(() => live.delete(server));
    caller.ended.addEventListener('abort', () => void server.stop('was ended with its session'));
    return server;
  }

  return {
    start: () => Promise.resolve(undefined),
    isReady: () => true,

    async open(caller, params) {
      while (live.size >= maxSessions) {
        const ending = [...live].filter((server) => server.isEnding());
        if (ending.length === 0) return { refusal: sessionLimit(maxSessions) };
        await Promise.race(ending.map(({ gone }) => gone));
      }
      if (caller.ended.aborted) return { refusal: failure('The session has ended.') };
      const server = startFor(caller);
      const refused = { sampling: undefined, roots: undefined };
      const capabilities = edited(memberOf(params, 'capabilities'), refused);
      const outcome = await server.initialize(edited(params, { capabilities }));
      if (outcome[0] === 'error') return { refusal: outcome };
      return {
        greeting: outcome[1],
        call: server.forward,
        notify: server.notify,
        reply: (id, answer) => server.reply(caller, id, answer),
      };
    },

    async close() {
      await Promise.all([...live].map((server) => server.stop('was ended with the bridge')));
    },
  };
}
