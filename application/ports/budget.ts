/** A message of up to this size draws on no budget, and so never waits for room. */
export const SMALL_BYTES = 16 * 1024;

/** The most that a request or an answer may be, unless its server is allowed more. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;

/** Resolves to whether there is room. Where there is nothing to wait for, there is no promise. */
export type Wait = Promise<boolean> | undefined;

/** The bytes of one message, gathered as they arrive. */
export interface Intake {
  readonly bytes: Buffer;
  /** Whether the pieces are so many and so small that receiving them costs more than is fair. */
  readonly isShredded: boolean;
  /** The sender must be held back for as long as the wait lasts. */
  add(chunk: Buffer): Wait;
  /** Removes the first `length` bytes, or all, and gives them. */
  take(length?: number): Buffer;
}

/** What one request, answer or reading has of the budget. It begins with nothing. */
export interface Hold {
  /** Whether earlier messages between the same caller and server are waiting for room. */
  readonly isBehind: boolean;
  /** Raises the hold to `bytes` once there is room. A brief wait ends if its queue stands still. */
  reserve(bytes: number, patience: Patience): Wait;
  /** Raises the hold to `bytes` if there is room now, and says whether there is. */
  tryReserve(bytes: number): boolean;
  /** Sets the hold to bytes that are in memory already, whether or not there is room. */
  keep(bytes: number): void;
  /** Gives everything back, and ends a wait. */
  release(): void;
  /** Gathers a message of at most `most` bytes, and reserves room when it proves not small. */
  gather(most: number, patience: Patience): Intake;
  /** Resolves when a message of `bytes` may be processed without keeping small ones waiting. */
  turn(bytes: number): Promise<void>;
}

export type Patience = 'brief' | 'unlimited';

export interface Pool {
  /** The hold gets up to `assured` bytes even while the pool is full. */
  hold(caller: string, server?: string, assured?: number): Hold;
  levels(): { readonly held: number; readonly waiting: number; readonly refused: number };
}

/**
 * The bytes in flight on one replica. Each kind has a pool of its own, since a call keeps its
 * request while its answer waits for room: in one pool, requests could shut out their own answers.
 */
export type Budget = Readonly<Record<'requests' | 'answers' | 'readings', Pool>>;
