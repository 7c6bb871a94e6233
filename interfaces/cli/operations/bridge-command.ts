import { isIP } from 'node:net';
import { InvalidArgumentError } from 'commander';
import { VERSION } from '../../version.js';
import type { Cli } from '../cli.js';
import { wholeNumber, type Command } from '../options.js';
import { stopSignal, untilAborted } from './stop-signal.js';

const DEFAULT_MAX_SESSIONS = { shared: 10_000, perSession: 16 };
const DEFAULT_SECONDS = { idle: 1800, start: 60, call: 3600 };
const MAX_SECONDS = 7 * 24 * 3600;
const MAX_SESSIONS = 100_000;
const MAX_PORT = 65_535;

interface Flags {
  readonly port: number;
  readonly host: string;
  readonly perSession?: boolean;
  readonly maxSessions?: number;
  readonly idleTimeout: number;
  readonly startTimeout: number;
  readonly callTimeout: number;
}

const between = (min: number, max: number) => (value: string) => {
  const number = wholeNumber(value);
  if (number >= min && number <= max) return number;
  throw new InvalidArgumentError(`It must be from ${min} to ${max}.`);
};

/** Node takes an empty host, as from an unset variable, for every interface. */
function hostName(value: string) {
  if (value.trim() === '') throw new InvalidArgumentError('It must be an address or a name.');
  return value;
}

async function bridge({ env, terminal }: Cli, [command = '', ...args]: string[], flags: Flags) {
  const { host, perSession = false } = flags;
  const { startBridge } = await import('../../root/bridge.js');
  const stop = stopSignal('SIGHUP');
  const { port, started, close } = await startBridge(host, flags.port, {
    program: { command, args, env },
    perSession,
    maxSessions: flags.maxSessions ?? DEFAULT_MAX_SESSIONS[perSession ? 'perSession' : 'shared'],
    idleMs: flags.idleTimeout * 1000,
    startMs: flags.startTimeout * 1000,
    callMs: flags.callTimeout * 1000,
    version: VERSION,
    log: (sentence) => terminal.note([sentence]),
  });
  try {
    await Promise.race([started, untilAborted(stop)]);
    const url = `http://${isIP(host) === 6 ? `[${host}]` : host}:${port}/mcp`;
    if (!stop.aborted) terminal.print([`The bridge is running at ${url}`]);
    await untilAborted(stop);
  } finally {
    await close();
  }
}

export function bridgeCommand(program: Command, cli: Cli) {
  const seconds = between(1, MAX_SECONDS);
  const { idle, start, call } = DEFAULT_SECONDS;
  const { shared, perSession } = DEFAULT_MAX_SESSIONS;
  program
    .command('bridge <command...>')
    .usage('--port <port> [options] -- <command...>')
    .summary('serve a stdio MCP server over HTTP, so that it can be registered')
    .description(
      'Run a stdio MCP server, and serve it at /mcp to those who send MCP_LEDGER_BRIDGE_KEY ' +
        '(32 characters or more) as X-Bridge-Key. It needs no installation or token.',
    )
    .requiredOption('--port <port>', 'listen on this port, or 0 for any', between(0, MAX_PORT))
    .option('--host <host>', 'listen on this address', hostName, '127.0.0.1')
    .option('--per-session', 'give each session a process of its own')
    .option(
      '--max-sessions <count>',
      `keep at most this many (default: ${shared}, or ${perSession} with --per-session)`,
      between(1, MAX_SESSIONS),
    )
    .option('--idle-timeout <seconds>', 'end a session that is unused for this long', seconds, idle)
    .option('--start-timeout <seconds>', 'wait this long for a process to start', seconds, start)
    .option('--call-timeout <seconds>', 'fail a call that is silent for this long', seconds, call)
    .examples(
      'bridge --port 9001 -- npx -y @modelcontextprotocol/server-memory',
      'bridge --port 9002 --per-session --max-sessions 4 -- node server.js --headless',
    )
    .action((command: string[], flags: Flags) => bridge(cli, command, flags));
}
