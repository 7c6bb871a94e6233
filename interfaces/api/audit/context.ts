import type { Checkpoints } from '../../../application/audit/checkpoints.js';
import type { Proofs } from '../../../application/audit/proofs.js';
import type { AuditTree } from '../../../application/ports/audit.js';
import type { ApiContext } from '../api.js';

export interface AuditContext extends ApiContext {
  readonly tree: AuditTree;
  readonly checkpoints: Checkpoints;
  readonly proofs: Proofs;
  /** Aborts when shutdown begins. */
  readonly stopping: AbortSignal;
}
