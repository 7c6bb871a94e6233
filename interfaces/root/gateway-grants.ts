import type { ISql } from 'postgres';
import { lacking, type Grants } from '../../infrastructure/database/grants.js';
import { StartupError } from '../../infrastructure/startup-error.js';
import { accessProjection } from '../../projections/access/projection.js';
import { approvedCatalog } from '../../projections/approved-catalog/projection.js';

/** What decides who is served what, and whether that is still current. */
export const SNAPSHOT_TABLES = [
  ...Object.keys({ ...approvedCatalog.tables, ...accessProjection.tables }),
  'projection_checkpoints',
];

/** All that the gateway role does in the database. */
export const GATEWAY_GRANTS: Grants = {
  ...Object.fromEntries(SNAPSHOT_TABLES.map((table) => [table, ['select']])),
  schema_migrations: ['select'],
  projection_rebuilds: ['select'],
  profiles: ['select'],
  secrets: ['select'],
  identity_keys: ['select'],
  connections: ['select', 'update', 'delete'],
  consents: ['insert'],
  call_records: ['insert'],
  unsealed_calls: ['insert'],
};

export async function requireGatewayGrants(sql: ISql) {
  const [first] = await lacking(sql, GATEWAY_GRANTS);
  if (first === undefined) return;
  throw new StartupError(
    `The user in DATABASE_URL lacks ${first}. Start a full replica of this release first, with ` +
      "GATEWAY_DATABASE_ROLE set to that user's name.",
  );
}
