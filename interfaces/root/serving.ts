import type { Sql } from 'postgres';
import { Registry } from 'prom-client';
import type { Log } from '../../application/ports/log.js';
import type { Cipher } from '../../application/ports/secrets.js';
import { headerValueOf } from '../../application/servers/target.js';
import type { Services } from '../../application/services.js';
import type { Access } from '../../domain/access/access.js';
import type { AddressPolicy } from '../../domain/address/address-policy.js';
import type { Database } from '../../infrastructure/database/database.js';
import { createUpstream } from '../../infrastructure/mcp/upstream.js';
import { createOutbound, type Outbound } from '../../infrastructure/outbound/outbound.js';
import { createProfiles } from '../../infrastructure/people/profiles-table.js';
import { createReadingRequests } from '../../infrastructure/replicas/reading-requests.js';
import { createCipher } from '../../infrastructure/secrets/cipher.js';
import { encryptionKeys } from '../../infrastructure/secrets/keys.js';
import { createSecrets } from '../../infrastructure/secrets/secrets-table.js';
import type { Settings } from '../../infrastructure/settings.js';
import { startSnapshot } from '../../projections/snapshot/live-snapshot.js';
import { createConnections } from './connections.js';
import type { Host } from './host.js';

/** With replicas, this bounds how long another's withdrawal goes unseen. Alone, commands tell. */
const POLL_MS = { shared: 100, embedded: 500 } as const;

export type Role = 'all' | 'gateway';

/** What gateways are wired from. It has no event store, so it is all that the gateway role has. */
export interface Serving extends Pick<Host, 'appUrl' | 'onClose'> {
  readonly role: Role;
  readonly settings: Settings;
  readonly services: Pick<
    Services,
    | 'snapshot'
    | 'upstream'
    | 'readingRequests'
    | 'secrets'
    | 'connections'
    | 'profiles'
    | 'addressPolicy'
    | 'log'
  >;
  readonly sql: Sql;
  readonly database: Database;
  readonly cipher: Cipher;
  readonly outbound: Outbound;
  /** Features add their own, named `mcp_ledger_*`. */
  readonly metrics: Registry;
  readonly log: Log;
}

/** Gives the same object until the networks change, so that the guard can cache by it. */
function addressPolicyFrom(accessNow: () => Access, allowLoopback: boolean) {
  let policy: AddressPolicy = { networks: [], allowLoopback };
  return () => {
    const { networks } = accessNow().platform;
    if (networks !== policy.networks) policy = { networks, allowLoopback };
    return policy;
  };
}

export function openServing(
  { settings, appUrl, log, onClose }: Host,
  database: Database,
  role: Role,
  latestAccess?: () => Access,
) {
  const { sql } = database;
  const keys = encryptionKeys(settings);
  const cipher = createCipher(keys.current, keys.previous);
  const secrets = createSecrets(sql, cipher);
  const profiles = createProfiles(sql);
  const snapshot = startSnapshot({
    sql,
    profiles,
    headerValue: (server) => headerValueOf(secrets, server),
    pollMs: database.embedded ? POLL_MS.embedded : POLL_MS.shared,
    maxStalenessMs: settings.MAX_STALENESS,
    log,
  });
  onClose(() => snapshot.stop());

  const accessNow = latestAccess ?? (() => snapshot.current().access);
  const addressPolicy = addressPolicyFrom(accessNow, settings.ALLOW_LOOPBACK_SERVERS);
  const outbound = createOutbound(addressPolicy);
  onClose(() => outbound.close());
  const upstream = createUpstream(outbound, log);
  onClose(() => upstream.close());
  const connections = createConnections(appUrl, sql, cipher, secrets, outbound.fetch);
  onClose(() => connections.tokens.close());

  const readingRequests = createReadingRequests(sql);
  const services = {
    snapshot,
    upstream,
    readingRequests,
    secrets,
    connections,
    profiles,
    addressPolicy,
    log,
  };
  const metrics = new Registry();
  return {
    role,
    settings,
    appUrl,
    services,
    sql,
    database,
    cipher,
    outbound,
    metrics,
    log,
    onClose,
  } satisfies Serving;
}
