import { createCallRecorder } from '../../../application/calls/call-recorder.js';
import { eraseOldCalls } from '../../../application/calls/erase-old-calls.js';
import { createAccessTokens } from '../../../application/client-sign-in/access-tokens.js';
import { createDriftWatches } from '../../../application/gateway/drift.js';
import { createIdentityTokens } from '../../../application/identity/identity-tokens.js';
import { UPKEEP_MS, type Job } from '../../../application/jobs.js';
import { createCallRecords } from '../../../infrastructure/calls/call-records-table.js';
import { createBroadcast } from '../../../infrastructure/database/broadcast.js';
import { endOfTurn } from '../../../infrastructure/end-of-turn.js';
import { createIdentityKeys } from '../../../infrastructure/identity/identity-keys-table.js';
import { callRoutes } from '../../api/calls/call-routes.js';
import { createEndpoint } from '../../gateway/endpoint.js';
import { jwksRoute } from '../../gateway/jwks-route.js';
import { VERSION } from '../../version.js';
import type { Feature } from '../host.js';
import type { Serving } from '../serving.js';

const KEY_RELOAD_MS = 60_000;
/** Calls get less time than the listener waits, so that one which is cut short is still answered. */
const CALL_GRACE_MS = 8000;

export const gateway = async (core: Serving): Promise<Feature> => {
  const { settings, appUrl, sql, cipher, log, onClose } = core;
  const now = Date.now;

  const keys = createIdentityKeys(sql);
  const tokens = createIdentityTokens({ keys, cipher, issuer: appUrl, log, now });
  await (core.role === 'gateway' ? tokens.reload() : tokens.rotate());
  const reloading = setInterval(() => {
    tokens.reload().catch((err: unknown) => log.warn({ err }, 'Identity keys cannot be read'));
  }, KEY_RELOAD_MS);
  onClose(async () => clearInterval(reloading));

  const records = createCallRecords(sql);
  const recorder = createCallRecorder(records, log);
  onClose(() => recorder.close());

  const { snapshot, upstream, connections } = core.services;
  const drift = createDriftWatches(core.services);
  onClose(drift.close);

  const endpoint = createEndpoint({
    snapshot,
    upstream,
    connections,
    drift,
    accessTokens: createAccessTokens(cipher),
    cancellations: createBroadcast(core.database, 'mcp_ledger_cancellations', log),
    registry: core.metrics,
    version: VERSION,
    callsPerServer: settings.MAX_CALLS_PER_SERVER,
    rateLimits: {
      perKey: settings.RATE_LIMIT_PER_KEY,
      perPerson: settings.RATE_LIMIT_PER_PERSON,
      perServiceAccount: settings.RATE_LIMIT_PER_SERVICE_ACCOUNT,
    },
    tokens,
    recorder,
    endOfTurn,
    appUrl,
    log,
    now,
  });
  onClose(() => endpoint.close(0));

  const jobs: Job[] = [{ name: 'identity keys', everyMs: UPKEEP_MS, run: () => tokens.rotate() }];
  if (settings.CALL_RETENTION > 0) {
    const run: Job['run'] = (signal) =>
      eraseOldCalls(records, Math.max(0, now() - settings.CALL_RETENTION), signal);
    jobs.push({ name: 'call retention', everyMs: UPKEEP_MS, run });
  }

  return {
    take: endpoint.take,
    site: (app) => jwksRoute(app, tokens),
    api: (api) => callRoutes(api, records, () => recorder.flush()),
    endStreams: () => void endpoint.close(CALL_GRACE_MS),
    jobs,
  };
};
