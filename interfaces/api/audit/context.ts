import type { FastifyRequest } from 'fastify';
import type { Checkpoints } from '../../../application/audit/checkpoints.js';
import type { Proofs } from '../../../application/audit/proofs.js';
import { requireStillPermitted } from '../../../application/audit/rights.js';
import type { AuditFilter, AuditTree } from '../../../application/ports/audit.js';
import type { ApiContext } from '../api.js';
import { identify } from '../authentication.js';

export interface AuditContext extends ApiContext {
  readonly tree: AuditTree;
  readonly checkpoints: Checkpoints;
  readonly proofs: Proofs;
  /** Aborts when shutdown begins. */
  readonly stopping: AbortSignal;
}

/** The present access rules, provided that they still let the request read all of `filter`. */
export async function recheck(context: ApiContext, request: FastifyRequest, filter: AuditFilter) {
  const asker = await identify(request, context);
  requireStillPermitted(asker, filter);
  return asker.access;
}
