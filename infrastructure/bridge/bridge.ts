import { stringOf } from '../../domain/json/raw-json.js';
import { listen } from '../listener.js';
import { StartupError } from '../startup-error.js';
import type { BridgeOptions } from './backend.js';
import { isMissing } from './child.js';
import { createEndpoint } from './endpoint.js';
import { memberOf } from './message.js';
import { ownProcesses } from './own-processes.js';
import { sharedProcess } from './shared-process.js';

const KEY_VARIABLE = 'MCP_LEDGER_BRIDGE_KEY';
const MIN_KEY_LENGTH = 32;

/** Listens, and starts the shared process if there is one. Call `close` even if `started` fails. */
export async function startBridge(host: string, port: number, given: BridgeOptions) {
  const { [KEY_VARIABLE]: rawKey = '', ...env } = given.program.env;
  const key = rawKey.trim();
  if (key.length < MIN_KEY_LENGTH || /[^\x21-\x7e]/.test(key)) {
    throw new StartupError(
      `${KEY_VARIABLE} must be ${MIN_KEY_LENGTH} or more printable ASCII characters, with no ` +
        'space, as from "openssl rand -hex 32".',
    );
  }
  const options = { ...given, program: { ...given.program, env } };
  // The command is not quoted, since a slip such as `-- TOKEN=... server` puts a secret there.
  if (isMissing(options.program)) {
    throw new StartupError(
      'The command after "--" does not exist or is not executable. It is run without a shell, ' +
        'so give each argument apart, and variables in the environment.',
    );
  }

  const listener = await listen(host, port, undefined, '--host or --port');
  const backend = options.perSession ? ownProcesses(options) : sharedProcess(options);
  const endpoint = createEndpoint(key, backend, options);
  listener.serve(endpoint.listener);

  async function start() {
    const refusal = await backend.start();
    const why = stringOf(memberOf(refusal?.[1], 'message')) ?? 'It refused to initialize.';
    if (refusal) throw new StartupError(`The server did not start. ${why}`);
  }

  return {
    port: listener.port,
    started: start(),
    close: async () => {
      const stopped = backend.close();
      endpoint.close();
      await Promise.all([stopped, listener.drain()]);
    },
  };
}
