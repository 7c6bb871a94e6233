import { deferred } from './deferred.js';

/** Lets any number of waiters sleep until it rings. It also rings when one's time is up. */
export function createBell() {
  let next = deferred<void>();

  function ring() {
    next.resolve();
    next = deferred();
  }

  /** Gives a wait that also ends for a ring between this call and its own. */
  function listen() {
    const { promise } = next;
    return (ms: number) => {
      const timer = setTimeout(ring, ms);
      return promise.finally(() => clearTimeout(timer));
    };
  }

  return { ring, listen, wait: (ms: number) => listen()(ms) };
}
