import { createBudget } from '../../application/budget.js';
import { createUpstream } from '../../infrastructure/mcp/upstream.js';
import { createOutbound } from '../../infrastructure/outbound/outbound.js';
import { createTextWork } from '../../infrastructure/text-work/threads.js';
import { startFixture } from './fixture-server.js';
import { LOOPBACK } from './loopback.js';

/** The MCP client, aimed at `url`. Anything that it logs as an error fails the test. */
export function upstreamFor(t, url, budget = createBudget(192 * 2 ** 20)) {
  const outbound = createOutbound(() => LOOPBACK);
  const quiet = () => {};
  const log = { debug: quiet, info: quiet, warn: quiet, error: ({ err }) => t.error(err) };
  const upstream = createUpstream(outbound, budget.readings, createTextWork(log), log);
  t.teardown(() => outbound.close());
  const target = { serverId: 'server', url, timeoutMs: 60_000, headers: {}, secrets: [] };
  function start(given) {
    const call = { method: 'tools/call', name: 'a', ...given };
    const session = upstream.session(target, budget.answers.hold('caller'), call.headers);
    async function make() {
      const outcome = (await session.open()) ?? (await session.send(call));
      return session.wasReopened ? session.send(call) : outcome;
    }
    return { outcome: make().finally(() => session.end()), cancel: () => session.cancel() };
  }
  return {
    target,
    start,
    call: (call) => start(call).outcome,
    check: () => upstream.check(target),
    read: () => upstream.read(target),
    close: () => upstream.close(),
  };
}

/** A fixture server and a client aimed at it. `on` takes over the requests for one method. */
export async function startPair(t, options) {
  const server = await startFixture(t, options);
  const on = (method, handle) => {
    server.intercept = (request, response) =>
      request.method === method && handle(request, response) !== false;
  };
  return { server, on, ...upstreamFor(t, server.url) };
}
