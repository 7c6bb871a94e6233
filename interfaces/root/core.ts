import type { Sql } from 'postgres';
import { Registry } from 'prom-client';
import { createCommands } from '../../application/command.js';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Leases } from '../../application/ports/leases.js';
import type { Log } from '../../application/ports/log.js';
import type { Cipher } from '../../application/ports/secrets.js';
import type { LiveSnapshot } from '../../application/ports/snapshot.js';
import { headerValueOf } from '../../application/servers/target.js';
import type { Services } from '../../application/services.js';
import { createSessions } from '../../application/sign-in/sessions.js';
import type { AddressPolicy } from '../../domain/address/address-policy.js';
import type { Database } from '../../infrastructure/database/database.js';
import { createUpstream } from '../../infrastructure/mcp/upstream.js';
import { createOutbound, type Outbound } from '../../infrastructure/outbound/outbound.js';
import { createProfiles } from '../../infrastructure/people/profiles-table.js';
import { createLeases } from '../../infrastructure/replicas/leases.js';
import { createCipher } from '../../infrastructure/secrets/cipher.js';
import { encryptionKeys } from '../../infrastructure/secrets/keys.js';
import { createSecrets } from '../../infrastructure/secrets/secrets-table.js';
import type { Settings } from '../../infrastructure/settings.js';
import { createSessionStore } from '../../infrastructure/sign-in/sessions-table.js';
import { PROJECTIONS } from '../../projections/index.js';
import { createReadModels } from '../../projections/runner/read-models.js';
import { startRunner, type Runner } from '../../projections/runner/runner.js';
import { prepareProjections } from '../../projections/runner/tables.js';
import { startSnapshot } from '../../projections/snapshot/live-snapshot.js';
import type { ApiContext } from '../api/api.js';
import { createBrowser } from '../pages/browser.js';
import type { OnClose } from './resources.js';
import { openStorage } from './storage.js';

/** With replicas, this bounds how long another's withdrawal goes unseen. Alone, commands tell. */
const POLL_MS = { shared: 100, embedded: 500 } as const;
const MAX_CONFIRM_MS = 2000;

/** What every feature is wired from. */
export interface Core extends ApiContext {
  readonly settings: Settings;
  readonly sql: Sql;
  readonly database: Database;
  readonly store: EventStore;
  readonly runner: Runner;
  readonly cipher: Cipher;
  readonly leases: Leases;
  readonly outbound: Outbound;
  /** Features add their own, named `mcp_ledger_*`. */
  readonly metrics: Registry;
  readonly log: Log;
  /** Closing runs in the reverse order, after the last request has been answered. */
  readonly onClose: OnClose;
}

/** Gives the same object until the networks change, so that the guard can cache by it. */
function addressPolicyFrom(snapshot: LiveSnapshot, allowLoopback: boolean) {
  let policy: AddressPolicy = { networks: [], allowLoopback };
  return () => {
    const { networks } = snapshot.current().access.platform;
    if (networks !== policy.networks) policy = { networks, allowLoopback };
    return policy;
  };
}

export async function openCore(
  settings: Settings,
  appUrl: string,
  log: Log,
  onClose: OnClose,
): Promise<Core> {
  const { database, store } = await openStorage(settings, log, onClose);
  const { sql } = database;
  const keys = encryptionKeys(settings);
  const cipher = createCipher(keys.current, keys.previous);
  const secrets = createSecrets(sql, cipher);
  const profiles = createProfiles(sql);

  await prepareProjections(sql, PROJECTIONS);
  const confirmEveryMs = Math.min(settings.MAX_STALENESS / 4, MAX_CONFIRM_MS);
  const runner = startRunner({ sql, store, projections: PROJECTIONS, confirmEveryMs, log });
  onClose(() => runner.stop());
  const snapshot = startSnapshot({
    sql,
    profiles,
    headerValue: (server) => headerValueOf(secrets, server),
    pollMs: database.embedded ? POLL_MS.embedded : POLL_MS.shared,
    maxStalenessMs: settings.MAX_STALENESS,
    log,
  });
  onClose(() => snapshot.stop());
  const readModels = createReadModels(runner, snapshot);
  // What an earlier process stored and did not project may be a withdrawal.
  await readModels.catchUp((await store.head()) ?? '');

  const addressPolicy = addressPolicyFrom(snapshot, settings.ALLOW_LOOPBACK_SERVERS);
  const outbound = createOutbound(addressPolicy);
  onClose(() => outbound.close());
  const upstream = createUpstream(outbound, log);
  onClose(() => upstream.close());

  const commands = createCommands(store, readModels);
  const services: Services = {
    commands,
    snapshot,
    upstream,
    secrets,
    profiles,
    addressPolicy,
    log,
  };
  const sessions = createSessions(services, createSessionStore(sql), {
    idleMs: 12 * 3_600_000,
    lifetimeMs: 7 * 86_400_000,
  });
  const leases = createLeases(database);
  return {
    settings,
    appUrl,
    browser: createBrowser(sessions, snapshot, appUrl),
    services,
    sql,
    database,
    store,
    runner,
    cipher,
    leases,
    outbound,
    metrics: new Registry(),
    log,
    onClose,
  };
}
