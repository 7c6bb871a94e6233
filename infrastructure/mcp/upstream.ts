import type { Log } from '../../application/ports/log.js';
import type { CallOutcome, Outcome, Target, Upstream } from '../../application/ports/upstream.js';
import { deferred } from '../deferred.js';
import type { Outbound } from '../outbound/outbound.js';
import { makeCall } from './call.js';
import { createEras } from './eras.js';
import { type Context, Exchange } from './exchange.js';
import { knock } from './knock.js';
import { readAll } from './read.js';

export function createUpstream(outbound: Outbound, log: Log): Upstream {
  const eras = createEras();
  const unfinished = new Set<Promise<unknown>>();
  const context: Context = {
    outbound,
    log,
    background(work) {
      unfinished.add(work);
      void work.then(() => unfinished.delete(work));
    },
  };

  async function visit<Value>(
    target: Target,
    use: (exchange: Exchange) => Promise<Value>,
  ): Promise<Outcome<Value>> {
    const exchange = new Exchange(context, target);
    try {
      const value = await use(exchange);
      // Not the last status: that may be a notification's 202, or the 404 of a kind it lacks.
      return { ok: true, value, httpStatus: 200, latencyMs: exchange.latencyMs };
    } catch (error) {
      const { httpStatus, latencyMs } = exchange;
      return { ok: false, ...exchange.failed(error), httpStatus, latencyMs };
    } finally {
      exchange.end();
    }
  }

  return {
    check: (target) => visit(target, (exchange) => eras.greet(exchange).then(() => undefined)),
    knock: (target) => visit(target, knock),
    read: (target) =>
      visit(target, async (exchange) => readAll(exchange, await eras.greet(exchange))),

    call(target, call) {
      const exchange = new Exchange(context, target, call.headers);
      const { promise: outcome, resolve } = deferred<CallOutcome>();
      let isRunning = true;
      function finish(ending: CallOutcome) {
        isRunning = false;
        exchange.end();
        resolve(ending);
      }
      // A stage of its own, so that the calls of one turn are all signed, and then all sent.
      const making = Promise.resolve().then(() => makeCall(exchange, eras, call));
      const work = making.then(finish, (error) => {
        const { httpStatus, latencyMs } = exchange;
        finish({ kind: 'failed', ...exchange.failed(error), httpStatus, latencyMs });
      });
      function cancel() {
        if (!isRunning) return;
        isRunning = false;
        resolve({ kind: 'cancelled', latencyMs: exchange.latencyMs });
        exchange.cancel();
        context.background(work);
      }
      return { outcome, cancel };
    },

    async close() {
      while (unfinished.size > 0) await Promise.all(unfinished);
    },
  };
}
