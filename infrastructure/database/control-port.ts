// How commands reach the process that holds an embedded database. It listens on loopback for
// whoever can read the data folder, and so gives nobody anything that they did not have.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, get, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Log } from '../../application/ports/log.js';
import { isSameSecret } from '../secrets/cipher.js';
import { StartupError } from '../startup-error.js';

const HOST = '127.0.0.1';
/** How long the process may take to begin a command. The work takes as long as it needs. */
const ANSWER_WITHIN_MS = 20_000;

/** Where on loopback the process that holds a data folder takes commands, and with what token. */
export interface Control {
  readonly port: number;
  readonly token: string;
}

export class FolderInUse extends StartupError {}

const fileIn = (dataDir: string) => join(dataDir, 'control.json');

const writeControl = (dataDir: string, control: Control) =>
  writeFileSync(fileIn(dataDir), JSON.stringify(control), { mode: 0o600 });

export const removeControl = (dataDir: string) => rmSync(fileIn(dataDir), { force: true });

/** The file means something only while another process holds the folder's lock. */
export function readControl(dataDir: string): Control | undefined {
  const file = fileIn(dataDir);
  return existsSync(file) ? (JSON.parse(readFileSync(file, 'utf8')) as Control) : undefined;
}

/** Opens the port, and gives the function that closes it. */
export async function openControlPort(
  dataDir: string,
  commands: ReadonlyMap<string, () => AsyncIterable<Uint8Array | string>>,
  log: Log,
) {
  const token = randomBytes(32).toString('base64url');
  const server = createServer(({ headers, url = '' }, response) => {
    const command = url.slice(1);
    const isOwner = isSameSecret(headers.authorization ?? '', `Bearer ${token}`);
    const answer = isOwner ? commands.get(command) : undefined;
    if (answer === undefined) return void response.writeHead(404).end();
    log.info({ command }, 'Running a command for the owner of the data folder');
    response.flushHeaders();
    pipeline(answer(), response).catch((err: unknown) =>
      log.warn({ err, command }, 'The command failed'),
    );
  });
  await once(server.listen(0, HOST), 'listening');
  writeControl(dataDir, { port: (server.address() as AddressInfo).port, token });
  return () => {
    removeControl(dataDir);
    return new Promise((closed) => server.close(closed).closeAllConnections());
  };
}

export async function* askRunning(
  { port, token }: Control,
  command: string,
  waitMs = ANSWER_WITHIN_MS,
) {
  const headers = { authorization: `Bearer ${token}` };
  const request = get({ host: HOST, port, path: `/${command}`, headers, agent: false });
  const timer = setTimeout(() => request.destroy(new Error('it does not answer')), waitMs);
  try {
    const answered = once(request, 'response').finally(() => clearTimeout(timer));
    const [response] = (await answered) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`HTTP ${response.statusCode}`);
    yield* response as AsyncIterable<Uint8Array>;
  } catch (error) {
    const { message } = error as Error;
    throw new StartupError(`The running mcp-ledger did not finish (${message}). See its log.`);
  } finally {
    request.destroy();
  }
}
