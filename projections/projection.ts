import type { ISql, Sql } from 'postgres';
import type { EventStore } from '../application/ports/event-store.js';
import type { Recorded } from '../domain/events.js';
import { upcastBatch } from './batch.js';

/** A read model. It can be dropped and rebuilt from the log, to the same rows. */
export interface Projection {
  readonly name: string;
  /** Raise it when the tables or their meaning change: the read model is then built afresh. */
  readonly version: number;
  /** Whether `apply` gets the events as they were stored, and not upcast. */
  readonly asStored?: true;
  /** Column definitions by table. Names are never schema-qualified, here or in `apply`. */
  readonly tables: Readonly<Record<string, string>>;
  /** What follows `create index on`. */
  readonly indexes?: readonly string[];
  /**
   * Applies a batch of the whole log, in the transaction that moves the checkpoint. It uses only
   * `tx` and its own tables, and gives the same rows however the log is cut into batches.
   */
  readonly apply: (tx: ISql, events: readonly Recorded[]) => Promise<void>;
}

/** What the runner and a rebuild work with. */
export interface Projecting {
  readonly sql: Sql;
  readonly store: EventStore;
  readonly projections: readonly Projection[];
  /** Tells a database that could not answer from a handler that failed. */
  readonly isOutage: (error: unknown) => boolean;
}

/** An unreadable event halts every projection, even one that takes events as they were stored. */
export function applyBatch(tx: ISql, { apply, asStored }: Projection, batch: readonly Recorded[]) {
  const upcast = upcastBatch(batch);
  return apply(tx, asStored ? batch : upcast);
}

/** Why a handler failed, in a form that can be stored. */
export const reasonOf = (error: unknown) =>
  error instanceof Error ? error.message.replaceAll('\0', '') : 'It failed.';
