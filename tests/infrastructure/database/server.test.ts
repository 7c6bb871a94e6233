import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { inspect } from 'node:util';
import t from 'tap';
import { openDatabase } from '../../../infrastructure/database/database.js';
import { isOutage } from '../../../infrastructure/database/driver.js';
import { StartupError } from '../../../infrastructure/startup-error.js';
import { runCli } from '../../support/cli.js';
import { freshStorage, silentLog } from '../../support/storage.js';
import { fails } from '../event-store/fixtures.js';

async function listen(t, onConnection) {
  const server = createServer((socket) => onConnection(socket.on('error', () => {}).resume()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

async function refusal(t, url) {
  const error = await fails(t, openDatabase({ url }, silentLog), StartupError);
  t.match(error.message, /DATABASE_URL/);
  t.notMatch(inspect(error), /hunter/);
  return error.message;
}

await t.test('a malformed URL is refused without showing its password', async (t) => {
  const host = await listen(t, (socket) => socket.destroy());
  for (const url of [
    `mysql://ledger:hunter2@${host}/db`,
    `ledger:hunter2@${host}/db`,
    `postgres://ledger:hunter/2@${host}/db`,
    `postgres://ledger:hunter?2@${host}/db`,
    'postgres://ledger:hunter2/db',
  ]) {
    t.match(await refusal(t, url), /must look like/);
  }
});

await t.test('a server that hangs up, is silent or is not PostgreSQL is reported', async (t) => {
  const answers = [
    (socket) => socket.destroy(),
    () => {},
    (socket) => socket.end('HTTP/1.1 400 Bad Request\r\n\r\n'),
  ];
  await Promise.all(
    answers.map(async (answer) => {
      const url = `postgres://ledger:hunter2@${await listen(t, answer)}/db?connect_timeout=0.3`;
      t.match(await refusal(t, url), /^Cannot use the database at DATABASE_URL: \S/);
    }),
  );
});

await t.test('a lost connection is an outage, and a bug or a missing file is not', async (t) => {
  const coded = (code) => Object.assign(new Error(code), { code });
  for (const code of ['ECONNRESET', 'EAI_AGAIN', 'ERR_SOCKET_CLOSED', 'CONNECTION_CLOSED']) {
    t.ok(isOutage(coded(code)), code);
  }
  for (const code of ['ERR_INVALID_ARG_TYPE', 'ERR_OUT_OF_RANGE', 'ERR_INVALID_URL']) {
    t.notOk(isOutage(coded(code)), code);
  }
  t.notOk(isOutage(await readFile(new URL('missing', import.meta.url)).catch((error) => error)));
});

const serverUrl = process.env.TEST_DATABASE_URL;
const skip = !serverUrl && 'TEST_DATABASE_URL is not set';

await t.test('a database that does not exist is named', { skip }, async (t) => {
  const url = Object.assign(new URL(serverUrl), { pathname: 'missing' }).href;
  t.match(await refusal(t, url), /"missing" does not exist/);
});

await t.test(
  'every command says that an empty database is no installation',
  { skip },
  async (t) => {
    const env = await freshStorage(t);
    for (const command of ['sign-in-link --host', 'rotate-key', 'backup -']) {
      t.match(
        await runCli(command, { env }),
        { code: 1, stderr: /holds no installation/ },
        command,
      );
    }
  },
);
