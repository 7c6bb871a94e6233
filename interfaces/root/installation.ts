import { pino, type DestinationStream } from 'pino';
import { bootstrap } from '../../application/access/bootstrap.js';
import { startJob } from '../../application/jobs.js';
import { bindToLog } from '../../infrastructure/replicas/log-identity.js';
import { appUrlOf, readSettings } from '../../infrastructure/settings.js';
import { openCore } from './core.js';
import type { Feature } from './feature.js';
import { FEATURES } from './features/index.js';
import { buildApp } from './http-app.js';
import { listen } from './listener.js';
import { createResources } from './resources.js';

export { StartupError } from '../../infrastructure/startup-error.js';

/** Errors carry whatever their makers attach, such as a query's parameters. Only these are logged. */
const errorFields = (error: NodeJS.ErrnoException) => ({
  type: error.name,
  code: error.code,
  message: error.message,
  stack: error.stack,
});

/** Starts the whole product from `env`, and resolves once it takes requests. */
export async function startInstallation(
  env: Readonly<Record<string, string | undefined>>,
  logTo: DestinationStream = process.stderr,
) {
  const settings = readSettings(env);
  const log = pino({ level: settings.LOG_LEVEL, serializers: { err: errorFields } }, logTo);
  const { onClose, close } = createResources(log);
  const listener = await listen(settings.HOST, settings.PORT);
  try {
    const core = await openCore(settings, appUrlOf(settings, listener.port), log, onClose);
    const features: Feature[] = [];
    for (const wire of FEATURES) features.push(await wire(core));
    const app = await buildApp(core, features, listener.server, log);
    onClose(() => app.close());
    const first = await bootstrap(core.services, settings.BOOTSTRAP_ADMIN_TOKEN);
    await bindToLog(core.sql, core.store);

    listener.serve((request, response) => app.routing(request, response));
    const jobs = features.flatMap((feature) => feature.jobs ?? []);
    const stops = jobs.map((job) => startJob(job, core.leases, log));
    onClose(() => {
      for (const feature of features) feature.endStreams?.();
      return Promise.all([listener.drain(), ...stops.map((stop) => stop())]);
    });
    return { core, app, first, close };
  } catch (error) {
    await Promise.all([listener.drain(), close()]);
    throw error;
  }
}
