import { createCommands } from '../../application/command.js';
import type { EventStore } from '../../application/ports/event-store.js';
import type { Leases } from '../../application/ports/leases.js';
import type { Services } from '../../application/services.js';
import { createSessions } from '../../application/sign-in/sessions.js';
import { grantTo } from '../../infrastructure/database/grants.js';
import { createLeases } from '../../infrastructure/replicas/leases.js';
import { createSessionStore } from '../../infrastructure/sign-in/sessions-table.js';
import { PROJECTIONS } from '../../projections/index.js';
import { createReadModels } from '../../projections/runner/read-models.js';
import { startRunner, type Runner } from '../../projections/runner/runner.js';
import { createBrowser, type Browser } from '../pages/browser.js';
import { GATEWAY_GRANTS } from './gateway-grants.js';
import type { Host } from './host.js';
import { openServing, type Serving } from './serving.js';
import { openStorage, prepareReadModels } from './storage.js';

const MAX_CONFIRM_MS = 2000;

/** What the features of a full replica are wired from. */
export interface Core extends Serving {
  readonly services: Services;
  readonly browser: Browser;
  readonly store: EventStore;
  readonly runner: Runner;
  readonly leases: Leases;
}

export async function openCore(host: Host): Promise<Core> {
  const { settings, appUrl, log, onClose } = host;
  const { database, store } = await openStorage(settings, log, onClose);
  const { sql } = database;
  await prepareReadModels(sql);
  const role = settings.GATEWAY_DATABASE_ROLE;
  if (role !== undefined) await grantTo(sql, role, GATEWAY_GRANTS);
  const confirmEveryMs = Math.min(settings.MAX_STALENESS / 4, MAX_CONFIRM_MS);
  const runner = startRunner({ sql, store, projections: PROJECTIONS, confirmEveryMs, log });
  onClose(() => runner.stop());

  const serving = openServing(host, database, 'all');
  const { snapshot } = serving.services;
  const readModels = createReadModels(runner, snapshot);
  // What an earlier process stored and did not project may be a withdrawal.
  await readModels.catchUp((await store.head()) ?? '');

  const services = { ...serving.services, commands: createCommands(store, readModels) };
  const sessions = createSessions(services, createSessionStore(sql), {
    idleMs: settings.SESSION_IDLE_TIMEOUT,
    lifetimeMs: settings.SESSION_LIFETIME,
  });
  const browser = createBrowser(sessions, snapshot, appUrl);
  return { ...serving, services, browser, store, runner, leases: createLeases(database) };
}
