import { randomUUID } from 'node:crypto';
import type { Server } from 'node:http';
import Fastify, { LogController, type FastifyBaseLogger } from 'fastify';
import { notFound } from '../domain/refusal.js';
import { MAX_BODY_BYTES, problemHandler, type Explain } from './api/problems.js';

/** An app with no routes yet. It neither listens nor takes requests from `server`. */
export function createApp(server: Server, loggerInstance: FastifyBaseLogger, explain: Explain) {
  const onError = problemHandler(explain);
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
  return app;
}
