import { FREE_PIECES, Gathered } from '../domain/gathered.js';
import { endOfTurn, nextTurn } from './main-thread.js';
import {
  MAX_MESSAGE_BYTES,
  SMALL_BYTES,
  type Budget,
  type Hold,
  type Intake,
  type Patience,
  type Pool,
  type Wait,
} from './ports/budget.js';

/** A brief wait ends after a period in which none of its caller's messages got room. */
const PATIENCE_MS = 5000;
/** A request's body must have arrived within a minute, its wait included. */
const MAX_PERIODS = 8;
/** A message of up to this size costs about as much as the rest of its call, and takes no turn. */
const LIGHT_BYTES = 4 * 1024;
/** About this much of a message is processed in a millisecond. */
const BYTES_PER_MS = 50_000;

/** Divides `bytes` evenly among the three pools. */
export const createBudget = (bytes: number, patienceMs = PATIENCE_MS): Budget => ({
  requests: new SharedPool(bytes / 3, patienceMs, false),
  answers: new SharedPool(bytes / 3, patienceMs, false),
  readings: new SharedPool(bytes / 3, patienceMs, true),
});

interface Waiter {
  readonly bytes: number;
  readonly end: (hasRoom: boolean) => void;
  hasMoved: boolean;
}

function addTo(totals: Map<string, number>, key: string, bytes: number) {
  const total = (totals.get(key) ?? 0) + bytes;
  if (total > 0) totals.set(key, total);
  else totals.delete(key);
}

/**
 * A caller gets more only while it holds less than is free, and a server while it holds less than
 * half of that. So one caller can fill half of the pool, two a third each, and so on: however many
 * take all that they can, as much is left for the next.
 */
class SharedPool implements Pool {
  readonly #limit: number;
  /** Whether holds grow step by step, as those of readings must, or take their room at once. */
  readonly isStepwise: boolean;
  readonly waiters = new Map<PoolHold, Waiter>();
  readonly #patienceMs: number;
  /** The eldest comes first. */
  readonly #holders = new Set<PoolHold>();
  readonly #byCaller = new Map<string, number>();
  readonly #byServer = new Map<string, number>();
  #held = 0;
  #refused = 0;

  constructor(limit: number, patienceMs: number, isStepwise: boolean) {
    this.#limit = limit;
    this.isStepwise = isStepwise;
    this.#patienceMs = patienceMs;
  }

  hold(caller: string, server?: string, assured = 0): Hold {
    return new PoolHold(this, caller, server, assured);
  }

  #heldBy(caller: string): number {
    return this.#byCaller.get(caller) ?? 0;
  }

  levels() {
    return { held: this.#held, waiting: this.waiters.size, refused: this.#refused };
  }

  reserve(hold: PoolHold, bytes: number, patience: Patience): Wait {
    // A hold that waits with nothing in hand can be part of no deadlock. One of a large message
    // grows step by step, and keeps its room for what has arrived.
    if (!this.isStepwise && hold.bytes < MAX_MESSAGE_BYTES) this.keep(hold, 0);
    if (this.#fits(hold, bytes)) {
      this.#set(hold, bytes);
      return undefined;
    }
    return new Promise((resolve) => {
      let periods = 0;
      const check = () => {
        if (!waiter.hasMoved || ++periods === MAX_PERIODS) {
          this.#refused++;
          end(false);
        }
        waiter.hasMoved = false;
      };
      const timer = patience === 'brief' ? setInterval(check, this.#patienceMs) : undefined;
      const end = (hasRoom: boolean) => {
        clearInterval(timer);
        this.waiters.delete(hold);
        resolve(hasRoom);
      };
      const waiter = { bytes, end, hasMoved: false };
      this.waiters.set(hold, waiter);
    });
  }

  tryReserve(hold: PoolHold, bytes: number): boolean {
    const fits = this.#fits(hold, bytes);
    if (fits) this.#set(hold, bytes);
    else this.#refused++;
    return fits;
  }

  keep(hold: PoolHold, bytes: number): void {
    const before = hold.bytes;
    if (this.waiters.size > 0) this.waiters.get(hold)?.end(false);
    if (bytes !== before) this.#set(hold, bytes);
    if (bytes < before) while (this.#admitOne());
  }

  /** The eldest hold may always grow, so holds that wait for each other's room cannot deadlock. */
  #fits(hold: PoolHold, bytes: number) {
    const [eldest = hold] = this.#holders;
    if (hold === eldest || bytes <= hold.assured) return true;
    const free = this.#limit - this.#held;
    const ofServer = hold.server === undefined ? 0 : (this.#byServer.get(hold.server) ?? 0);
    return bytes - hold.bytes <= free && this.#heldBy(hold.caller) < free && ofServer < free / 2;
  }

  #set(hold: PoolHold, bytes: number) {
    const more = bytes - hold.bytes;
    hold.bytes = bytes;
    this.#held += more;
    addTo(this.#byCaller, hold.caller, more);
    if (hold.server !== undefined) addTo(this.#byServer, hold.server, more);
    if (bytes > 0) this.#holders.add(hold);
    else this.#holders.delete(hold);
  }

  /** Room goes to the caller who holds least, and among equals to whoever asked first. */
  #admitOne(): boolean {
    let next: [PoolHold, Waiter] | undefined;
    for (const [hold, waiter] of this.waiters) {
      const isNeedier = !next || this.#heldBy(hold.caller) < this.#heldBy(next[0].caller);
      if (isNeedier && this.#fits(hold, waiter.bytes)) next = [hold, waiter];
    }
    if (!next) return false;
    const [hold, { bytes, end }] = next;
    this.#set(hold, bytes);
    end(true);
    for (const [{ caller }, waiter] of this.waiters) waiter.hasMoved ||= caller === hold.caller;
    return true;
  }
}

class PoolHold implements Hold {
  bytes = 0;
  readonly pool: SharedPool;
  readonly caller: string;
  readonly server: string | undefined;
  readonly assured: number;

  constructor(pool: SharedPool, caller: string, server: string | undefined, assured: number) {
    this.pool = pool;
    this.caller = caller;
    this.server = server;
    this.assured = assured;
  }

  get isBehind(): boolean {
    if (this.pool.waiters.size === 0) return false;
    for (const { caller, server } of this.pool.waiters.keys()) {
      if (caller === this.caller && server === this.server) return true;
    }
    return false;
  }

  reserve(bytes: number, patience: Patience): Wait {
    return bytes > this.bytes ? this.pool.reserve(this, bytes, patience) : undefined;
  }

  tryReserve(bytes: number): boolean {
    return this.pool.tryReserve(this, bytes);
  }

  keep(bytes: number): void {
    this.pool.keep(this, bytes);
  }

  release(): void {
    this.pool.keep(this, 0);
  }

  gather(most: number, patience: Patience): Intake {
    return new HeldIntake(this, most, patience);
  }

  turn(bytes: number): Promise<void> {
    if (bytes <= LIGHT_BYTES) return endOfTurn();
    return nextTurn(`${this.caller} ${this.server ?? ''}`, bytes / BYTES_PER_MS);
  }
}

class HeldIntake extends Gathered implements Intake {
  readonly #hold: PoolHold;
  readonly #patience: Patience;
  /** What a stepwise hold has for earlier messages. */
  readonly #before: number;
  #covered = SMALL_BYTES;

  constructor(hold: PoolHold, most: number, patience: Patience) {
    super(most);
    this.#hold = hold;
    this.#patience = patience;
    this.#before = hold.pool.isStepwise ? hold.bytes : 0;
  }

  add(chunk: Buffer): Wait {
    this.append(chunk);
    const hold = this.#hold;
    if (this.length > this.#covered) {
      const least = hold.pool.isStepwise ? 0 : MAX_MESSAGE_BYTES;
      this.#covered = Math.min(Math.max(2 * this.length, least), this.most);
      return hold.reserve(this.#before + this.#covered, this.#patience);
    }
    // Each piece costs a callback, and one turn of the event loop could bring a million.
    return this.pieces % FREE_PIECES === 0
      ? hold.turn(4 * SMALL_BYTES).then(() => true)
      : undefined;
  }
}
