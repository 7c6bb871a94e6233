import { once } from 'node:events';
import { createServer } from 'node:http';

/** The address policy under which the product may reach the servers that tests start. */
export const LOOPBACK = { networks: [], allowLoopback: true };

/** An HTTP server on a free port. Closing it drops its connections. */
export async function serveOnLoopback(handler) {
  const http = createServer(handler);
  await once(http.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${http.address().port}`,
    close: () => new Promise((closed) => http.close(closed).closeAllConnections()),
  };
}
