// Long or plentiful work on the main thread takes turns, so that the event loop gets to other
// requests every few milliseconds. Before each piece: `if (isTurnOver()) await nextTurn(owner)`.

import { setImmediate as nextRound, setTimeout as sleep } from 'node:timers/promises';

/** How long such work may go on, all of it together, in one round of the event loop. */
const TURN_MS = 4;
/** A job that took longer is followed by a rest of the same length, for small calls to finish in. */
const LONG_JOB_MS = 6;
/** For how long at a stretch the line stands still while connections are being accepted. */
const MAX_ACCEPTING_MS = 50;

/** The waiting work, by its place in the line. */
const line: { place: number; owner: string; weight: number; wake: () => void }[] = [];
const waitingByOwner = new Map<string, number>();
/** Newcomers count their places from here. It reaches a place as the last job there is woken. */
let front = 0;
let turnEndsAt: number | undefined;
let restUntil = 0;
let isAccepting = false;

/** Node accepts one connection a round, so the last of a crowd would wait a turn for each other. */
export function onConnection() {
  isAccepting = true;
}

/** Begins this round's turn if nothing has yet, and gives the time at which it ends. */
function currentTurn(): number {
  if (turnEndsAt === undefined) setImmediate(() => void wakeInOrder());
  return (turnEndsAt ??= performance.now() + TURN_MS);
}

export const isTurnOver = () => currentTurn() < performance.now();

/** Resolves when the promise callbacks that are due have run, in the same round of the loop. */
const settled = () => new Promise((resolve) => process.nextTick(resolve));

async function wakeInOrder() {
  if (restUntil > performance.now()) await sleep(restUntil - performance.now());
  for (const until = performance.now() + MAX_ACCEPTING_MS; isAccepting; await nextRound()) {
    isAccepting = false;
    if (performance.now() > until) break;
  }
  turnEndsAt = undefined;
  await settled();
  // A job counts as at least its weight, since it may set off work that later rounds must do.
  for (let job, spent = 0; spent < TURN_MS && (job = line.shift()); spent += job.weight) {
    currentTurn();
    front += (job.place - front) / (line.length + 1);
    const left = (waitingByOwner.get(job.owner) ?? 1) - 1;
    if (left > 0) waitingByOwner.set(job.owner, left);
    else waitingByOwner.delete(job.owner);
    const began = performance.now();
    job.wake();
    await settled();
    const took = performance.now() - began;
    if (took > LONG_JOB_MS) restUntil = began + 2 * took;
    if (isTurnOver()) return;
  }
}

/**
 * Waits for a turn. A job stands back by its `weight`, which is about the milliseconds that it may
 * take, and by as much again for each waiting job of its owner. So light jobs pass heavy ones,
 * nobody waits behind another's backlog, and every job is reached in the end.
 */
export function nextTurn(owner: string, weight = 1): Promise<void> {
  currentTurn();
  const waiting = (waitingByOwner.get(owner) ?? 0) + 1;
  waitingByOwner.set(owner, waiting);
  const place = front + weight * waiting;
  const at = line.findLastIndex((other) => other.place <= place) + 1;
  return new Promise((wake) => line.splice(at, 0, { place, owner, weight, wake }));
}

/** Gives `items` to `owner`, in turns. */
export async function* paced<Item>(owner: string, items: Iterable<Item>): AsyncGenerator<Item> {
  for (const item of items) {
    yield item;
    if (isTurnOver()) await nextTurn(owner);
  }
}

let ending: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all that is ready. Calls that wait for it go through each
 * later promise stage back to back, while that stage's code and tables are in the processor's
 * cache. Under load this saves a good part of a call's CPU time, and a lone call waits for nothing.
 */
export const endOfTurn = () =>
  (ending ??= new Promise((resolve) =>
    setImmediate(() => {
      ending = undefined;
      resolve();
    }),
  ));
