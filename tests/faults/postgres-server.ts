import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdirSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import postgres from 'postgres';
import { driverOptions } from '../../infrastructure/database/driver.js';
import { eventually } from '../support/eventually.js';

const DEBIAN = '/usr/lib/postgresql';
const SHUTDOWN_SIGNALS = { fast: 'SIGINT', immediate: 'SIGQUIT' };

function findBinaries() {
  const { TEST_POSTGRES_BIN: named, PATH = '' } = process.env;
  const debian = (existsSync(DEBIAN) ? readdirSync(DEBIAN) : [])
    .sort((a, b) => Number(b) - Number(a))
    .map((version) => join(DEBIAN, version, 'bin'));
  const found = (named ? [named] : [...PATH.split(delimiter), ...debian]).find((folder) =>
    ['initdb', 'postgres'].every((program) => existsSync(join(folder, program))),
  );
  if (found) return found;
  throw new Error('No PostgreSQL found. Set TEST_POSTGRES_BIN to the folder that holds initdb.');
}

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  return { uid: id('-u'), gid: id('-g') };
}

/** A server of its own in `folder`, with fsync on. It listens only on a socket in there. */
export async function startPostgres(folder, onClose) {
  const bin = findBinaries();
  const data = join(folder, 'postgres');
  const logFile = join(folder, 'postgres.log');
  const log = openSync(logFile, 'a');
  const user = account();
  mkdirSync(data);
  if (user) chownSync(data, user.uid, user.gid);
  const options = { ...user, cwd: '/' };
  const initial = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), initial, options);

  const connect = (max) =>
    postgres({
      ...driverOptions,
      host: data,
      port: 5432,
      user: 'postgres',
      database: 'postgres',
      max,
      backoff: () => 0.05,
    });
  let server;
  let ended;

  async function start() {
    const flags = ['-D', data, '-h', '', '-k', data, '-p', '5432', '-c', 'fsync=on'];
    server = spawn(join(bin, 'postgres'), flags, { ...options, stdio: ['ignore', log, log] });
    ended = once(server, 'exit');
    const answers = () => {
      if (server.exitCode !== null) throw new Error(readFileSync(logFile, 'utf8'));
      const sql = connect(1);
      return sql`select`.catch(() => false).finally(() => sql.end());
    };
    await eventually('PostgreSQL starts', answers, 120);
  }

  /** After `immediate`, the next start recovers from the write-ahead log as after a crash. */
  async function stop(mode) {
    server.kill(SHUTDOWN_SIGNALS[mode]);
    await ended;
  }

  onClose(() => stop('immediate'));
  await start();
  const sql = connect(4);
  onClose(() => sql.end({ timeout: 0 }));
  return { sql, socket: { path: join(data, '.s.PGSQL.5432') }, start, stop };
}
