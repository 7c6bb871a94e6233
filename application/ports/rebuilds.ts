import type { RebuildRequest } from '../../domain/audit/rebuild-request.js';

/** A request for a rebuild, with who made it. */
export type AskedRebuild = RebuildRequest & { readonly actor: string; readonly requestId: string };

export interface Rebuilds {
  /** The read models of this release. */
  readonly names: readonly string[];
  /** Starts the rebuild, and keeps the request among the `unrecorded`, both or neither. */
  request(asked: AskedRebuild): Promise<void>;
  unrecorded(): Promise<AskedRebuild[]>;
  markRecorded(id: string): Promise<void>;
}
