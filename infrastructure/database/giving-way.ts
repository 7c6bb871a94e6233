import { setTimeout as sleep } from 'node:timers/promises';
import type { ReservedSql, Sql } from 'postgres';
import { deferred } from '../../domain/deferred.js';

/** The connection counts as unwanted once it has been idle at this many looks, 1 ms apart. */
const IDLE_LOOKS = 5;

/** The driver sends a query by passing it to its `handler`. Tests pin this. */
interface Query extends PromiseLike<unknown> {
  handler: (query: Query) => void;
}

const isQuery = (value: unknown): value is Query => value instanceof Promise && 'handler' in value;

/**
 * `sql`, for work that gives way to all other users of its one connection. Its statements go one at
 * a time, and after each the others have the connection for as long as that statement took, unless
 * they leave it idle. So a command, which is many short statements, waits for about one slow
 * statement in all, and not for one before each of its own. It cannot iterate over a cursor.
 */
export function givingWay(sql: Sql): Sql {
  let last = Promise.resolve();
  let restUntil = 0;

  /** Waits for the turn, and gives the function that ends it. */
  async function take() {
    const turn = deferred<void>();
    const before = last;
    last = turn.promise;
    await before;
    for (let idle = 0; idle < IDLE_LOOKS && performance.now() + 1 < restUntil;) {
      await sleep(1);
      idle = sql.stats.idle > 0 && sql.stats.waiting === 0 ? idle + 1 : 0;
    }
    const began = performance.now();
    let isOver = false;
    return () => {
      if (!isOver) restUntil = 2 * performance.now() - began;
      isOver = true;
      turn.resolve();
    };
  }

  /** A query that is only a part of another is never sent, and so takes no turn. */
  function inTurn(made: unknown) {
    if (!isQuery(made)) return made;
    const { handler } = made;
    const sendInTurn = async (query: Query) => {
      const end = await take();
      query.then(end, end);
      handler(query);
    };
    made.handler = Object.assign((query: Query) => void sendInTurn(query), handler);
    return made;
  }

  async function begin(...given: Parameters<Sql['begin']>) {
    const end = await take();
    return sql.begin(...given).finally(end);
  }

  async function reserve(): Promise<ReservedSql> {
    const end = await take();
    const reserved = await sql.reserve().catch((error: unknown) => {
      end();
      throw error;
    });
    const release = reserved.release.bind(reserved);
    reserved.release = () => {
      release();
      end();
    };
    return reserved;
  }

  const unsafe = (...given: Parameters<Sql['unsafe']>) => inTurn(sql.unsafe(...given));
  const own: Record<string | symbol, unknown> = { begin, reserve, unsafe };
  return new Proxy(sql, {
    apply: (target, _, given) => inTurn(Reflect.apply(target, undefined, given)),
    get: (target, key): unknown => (Object.hasOwn(own, key) ? own[key] : Reflect.get(target, key)),
  });
}
