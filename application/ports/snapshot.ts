import type { Access } from '../../domain/access/access.js';
import type { CapabilityRef, Listed } from '../../domain/capability/capability.js';
import type { Position } from '../../domain/events.js';
import type { Server } from '../../domain/server/server.js';
import type { Audience } from '../../domain/server/serving.js';

/** A definition's text as UTF-8, outside the heap, which two servers' texts could otherwise fill. */
export interface HeldText {
  readonly bytes: Buffer;
  readonly characters: number;
}

export const holdText = (text: string): HeldText => ({
  bytes: Buffer.from(text),
  characters: text.length,
});

export interface ServedCapability extends Listed {
  readonly text: HeldText;
  /** The widest audience that may be served it. */
  readonly audience: Audience;
}

export interface FormerCapability extends CapabilityRef {
  readonly wasApproved: boolean;
}

export interface ServedServer {
  readonly server: Server;
  /** The static header's value. Absent in header mode when it cannot be decrypted. */
  readonly headerValue?: string | undefined;
  /** All that may be served to anybody, sorted by kind and name. */
  readonly capabilities: readonly ServedCapability[];
  /**
   * What nobody may be served though the server lists it, and what was approved and is gone. A
   * template must not read a resource that is named here.
   */
  readonly withheld: readonly CapabilityRef[];
  /** What is gone, or has left the catalog. A refused call is counted under such a name. */
  readonly former: readonly FormerCapability[];
}

/**
 * The approved catalog and the access rules, in memory and immutable. Whatever has not changed
 * keeps its identity from one snapshot to the next, so derived values can live in a WeakMap.
 */
export interface Snapshot {
  readonly access: Access;
  /** The served servers, by id. */
  readonly catalog: ReadonlyMap<string, ServedServer>;
}

export interface LiveSnapshot {
  current(): Snapshot;
  /** The position of the log up to which `current().access` is complete. Empty if there is none. */
  accessPosition(): Position;
  /** False when it has gone unconfirmed for too long. Nothing may then be served from it. */
  isFresh(): boolean;
  /** Resolves once the snapshot holds all that had been projected when it was called. */
  sync(): Promise<Snapshot>;
  /** Calls `listener` after each change, until the returned function is called. */
  onChange(listener: (snapshot: Snapshot) => void): () => void;
}
