import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { StartupError } from './startup-error.js';

/** Connections are kept longer than load balancers keep them, so that those close first. */
const KEEP_ALIVE_MS = 75_000;
const REQUEST_TIMEOUT_MS = 60_000;
const DRAIN_MS = 10_000;
const SWEEP_MS = 50;

const whileStarting: RequestListener = ({ url }, response) =>
  void response.writeHead(url === '/healthz' ? 200 : 503, { 'retry-after': '1' }).end();

/** Takes the port before anything else is opened, so a taken one is the first thing reported. */
export async function listen(host: string, port: number) {
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: REQUEST_TIMEOUT_MS };
  const server = createServer(options, whileStarting);
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const why = error.code === 'EADDRINUSE' ? 'another program has that port' : error.code;
    throw new StartupError(`Can't listen on ${host}:${port} (${why}). Change HOST or PORT.`);
  });
  return {
    server,
    port: (server.address() as AddressInfo).port,
    serve(handler: RequestListener) {
      server.off('request', whileStarting).on('request', handler);
    },
    /** Takes no more connections, and gives the requests under way a while to be answered. */
    async drain() {
      const sweep = setInterval(() => server.closeIdleConnections(), SWEEP_MS);
      const cut = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
      await new Promise((closed) => server.close(closed));
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}
