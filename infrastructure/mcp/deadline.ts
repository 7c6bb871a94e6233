/** While a delay lasts, the deadline looks again this often. */
const RECHECK_MS = 100;

/** A server's timeout. Time in which its answer waits for this replica is not held against it. */
export class Deadline {
  readonly #onExpiry: () => void;
  #timer: NodeJS.Timeout | undefined;
  #delays = 0;
  #delayedSince = 0;
  #delayedMs = 0;

  constructor(ms: number, onExpiry: () => void) {
    this.#onExpiry = onExpiry;
    this.start(ms);
  }

  start(ms: number): void {
    this.#extend(ms, 0);
  }

  /** Begins anew, and owes nothing for the delays that are over. */
  restart(ms: number): void {
    this.#extend(ms, this.#delayedMs);
  }

  clear(): void {
    clearTimeout(this.#timer);
  }

  extendBy(delay: Promise<unknown>): void {
    if (this.#delays++ === 0) this.#delayedSince = performance.now();
    void delay.then(() => {
      if (--this.#delays === 0) this.#delayedMs += performance.now() - this.#delayedSince;
    });
  }

  /** `addedMs` is how much of the delays will have been made up for when `ms` have passed. */
  #extend(ms: number, addedMs: number) {
    this.clear();
    this.#timer = setTimeout(
      () => {
        const owedMs = this.#delays > 0 ? RECHECK_MS : Math.floor(this.#delayedMs - addedMs);
        if (owedMs > 0) this.#extend(owedMs, addedMs + owedMs);
        else this.#onExpiry();
      },
      Math.max(0, ms),
    );
  }
}
