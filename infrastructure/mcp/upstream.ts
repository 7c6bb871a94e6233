import {
  MAX_MESSAGE_BYTES,
  SMALL_BYTES,
  type Hold,
  type Pool,
} from '../../application/ports/budget.js';
import type { Log } from '../../application/ports/log.js';
import type { TextWork } from '../../application/ports/text-work.js';
import type { Outcome, Target, Upstream } from '../../application/ports/upstream.js';
import { KINDS } from '../../domain/capability/capability.js';
import type { Outbound } from '../outbound/outbound.js';
import type { Answer } from './answer.js';
import { CallSession } from './call.js';
import { Channel, type Context } from './channel.js';
import { createEras, tryInitialize } from './eras.js';
import { Exchange, type Request } from './exchange.js';
import { readAll } from './read.js';

/**
 * The room that a reading gets even while servers that hang in large answers fill the pool. It is
 * in proportion to what the replica holds of that server anyway, with room for a buffer to double.
 */
const assuredBytes = (knownBytes: number) =>
  Math.min(128 * 1024 + 3 * knownBytes, 2 * MAX_MESSAGE_BYTES);

/** A reading keeps every page until it ends, so each page needs room for all before it too. */
class ReadingExchange extends Exchange {
  readonly #hold: Hold;
  #kept = 0;

  constructor(context: Context, target: Target, hold: Hold) {
    super(context, target, hold);
    this.#hold = hold;
  }

  override async request(request: Request): Promise<Answer> {
    if (this.#kept > SMALL_BYTES) {
      const wait = this.#hold.reserve(this.#kept + SMALL_BYTES, 'unlimited');
      if (wait) this.onDelay(wait);
      await wait;
    }
    const answer = await super.request(request);
    // Of an App's page only the pin is kept.
    if (request.method !== KINDS.resource.callMethod) this.#kept += this.answerBytes;
    if (this.#kept > SMALL_BYTES) this.#hold.keep(this.#kept);
    return answer;
  }
}

/** All exchanges but calls draw on `readings`. */
export function createUpstream(
  outbound: Outbound,
  readings: Pool,
  textWork: TextWork,
  log: Log,
): Upstream {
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

  async function inExchange<Value>(
    target: Target,
    use: (exchange: Exchange) => Promise<Value>,
    knownBytes = 0,
  ): Promise<Outcome<Value>> {
    const hold = readings.hold(target.serverId, undefined, assuredBytes(knownBytes));
    const exchange = new ReadingExchange(context, target, hold);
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
    check: (target) => inExchange(target, (exchange) => eras.greet(exchange).then(() => undefined)),
    tryInitialize: (target) => inExchange(target, tryInitialize),
    read: (target, lookout, knownBytes) =>
      readAll(
        (use) =>
          inExchange(
            target,
            async (exchange) => use(exchange, await eras.greet(exchange)),
            knownBytes,
          ),
        textWork,
        lookout,
      ),

    session: (target, hold, headers, options) =>
      new CallSession(eras, context, target, hold, headers, options),
    mayHaveSessions: (target) => eras.eraOf(target) !== 'modern',
    channel: (target, headers, handle) => new Channel(context, target, headers, { handle }),

    async close() {
      while (unfinished.size > 0) await Promise.all(unfinished);
    },
  };
}
