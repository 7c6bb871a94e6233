import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import Fastify, { LogController, type FastifyBaseLogger } from 'fastify';
import { StoreUnavailable } from '../../application/ports/event-store.js';
import { notFound } from '../../domain/refusal.js';
import { isOutage } from '../../infrastructure/database/driver.js';
import { mountApi } from '../api/mount.js';
import { MAX_BODY_BYTES, problemHandler } from '../api/problems.js';
import { VERSION } from '../version.js';
import type { Core } from './core.js';
import type { Feature } from './feature.js';

/** Builds the routes of `features`. It neither listens nor takes requests from `server`. */
export async function buildApp(
  core: Core,
  features: readonly Feature[],
  server: Server,
  loggerInstance: FastifyBaseLogger,
) {
  const onError = problemHandler((error) => error instanceof StoreUnavailable || isOutage(error));
  const app = Fastify({
    serverFactory: () => server,
    loggerInstance,
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: () => randomUUID(),
    bodyLimit: MAX_BODY_BYTES,
    exposeHeadRoutes: false,
    frameworkErrors: onError,
  });
  app.setErrorHandler(onError);
  app.setNotFoundHandler(() => {
    throw notFound('route');
  });
  await mountApi(app, { ...core, version: VERSION }, (api) => {
    for (const feature of features) feature.api?.(api);
  });
  for (const { site } of features) if (site) await app.register(async (scope) => site(scope));
  await app.ready();
  return app;
}
