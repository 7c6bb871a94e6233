import { accessProjection } from './access/projection.js';
import { approvedCatalog } from './approved-catalog/projection.js';
import { auditLog } from './audit-log/projection.js';
import { healthProjection } from './health/projection.js';
import { history } from './history/projection.js';
import { pendingChangesProjection } from './pending-changes/projection.js';
import type { Projection } from './projection.js';
import { timeline } from './timeline/projection.js';
import { webhooksProjection } from './webhooks/projection.js';

export const PROJECTIONS: readonly Projection[] = [
  approvedCatalog,
  accessProjection,
  pendingChangesProjection,
  history,
  timeline,
  auditLog,
  healthProjection,
  webhooksProjection,
];
