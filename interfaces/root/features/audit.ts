import { createCheckpoints } from '../../../application/audit/checkpoints.js';
import { createProofs } from '../../../application/audit/proofs.js';
import { sealCalls } from '../../../application/audit/seal-calls.js';
import { createCallSeals } from '../../../infrastructure/audit/call-seals-table.js';
import { createAuditSigner } from '../../../infrastructure/audit/signer-table.js';
import { createAuditTree } from '../../../projections/audit-log/tree.js';
import { entryRoutes } from '../../api/audit/entry-routes.js';
import { exportRoutes } from '../../api/audit/export-routes.js';
import { proofRoutes } from '../../api/audit/proof-routes.js';
import { servedRoutes } from '../../api/audit/served-routes.js';
import { tailRoutes } from '../../api/audit/tail-routes.js';
import type { Core } from '../core.js';
import type { WireFeature } from '../feature.js';

/** The audit log's tree and its signed checkpoints. They keep no state, so any feature may ask. */
export function auditLogOf({ sql, store, runner, cipher, services: { snapshot } }: Core) {
  const tree = createAuditTree(sql, store, runner);
  const signer = createAuditSigner(sql);
  return { tree, checkpoints: createCheckpoints({ tree, signer, cipher, snapshot }) };
}

export const audit: WireFeature = (core) => {
  const { tree, checkpoints } = auditLogOf(core);
  const seals = createCallSeals(core.sql);
  const proofs = createProofs(tree, checkpoints, seals);
  const stopping = new AbortController();
  const context = { ...core, tree, checkpoints, proofs, stopping: stopping.signal };
  const run = (signal: AbortSignal) =>
    sealCalls({ seals, commands: core.services.commands }, signal);
  return {
    api(api) {
      entryRoutes(api, context);
      exportRoutes(api, context);
      tailRoutes(api, context);
      proofRoutes(api, context);
      servedRoutes(api, context);
    },
    jobs: [{ name: 'call seals', everyMs: core.settings.CALL_SEAL_INTERVAL, run }],
    endStreams: () => stopping.abort(),
  };
};
