import { Readable, Writable } from 'node:stream';
import { run } from '../../interfaces/cli/program.js';

function capture(isTTY, onText) {
  const chunks = [];
  function write(chunk, _, done) {
    chunks.push(chunk);
    onText?.(chunk.toString());
    done();
  }
  return Object.assign(new Writable({ write }), {
    isTTY,
    text: () => Buffer.concat(chunks).toString(),
  });
}

/**
 * Runs a command line in this process, and gives `{code, stdout, stderr, json}`. With `tty`, all
 * three streams are terminals, and `stdin` is what the person types: text, or an async function
 * that is called when the command first reads. `onStderr` hears each write as it happens.
 */
export async function runCli(args, { env = {}, stdin = '', tty = false, onStderr } = {}) {
  async function* input() {
    yield Buffer.from(typeof stdin === 'function' ? await stdin() : stdin);
  }
  const io = {
    stdin: Object.assign(Readable.from(input()), { isTTY: tty }),
    stdout: capture(tty),
    stderr: capture(tty, onStderr),
    env,
  };
  const code = await run(typeof args === 'string' ? args.split(' ') : args, io);
  const stdout = io.stdout.text();
  const json = args.includes('--json') && stdout ? JSON.parse(stdout) : undefined;
  return { code, stdout, stderr: io.stderr.text(), json };
}

/** `runCli` as the holder of a token: `cliOf(ledger)('servers list --json')`. */
export const cliOf =
  ({ url, token }) =>
  (args, options = {}) =>
    runCli(args, {
      ...options,
      env: { MCP_LEDGER_URL: url, MCP_LEDGER_TOKEN: token, ...options.env },
    });
