// `npm run baseline [-- api | backup]` records what later releases must keep working with.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { VERSION } from '../../interfaces/version.js';
import { giveHistory, historyOf } from '../support/backups.js';
import { runCli } from '../support/cli.js';
import { startFixture } from '../support/fixture-server.js';
import { startLedger } from '../support/ledger.js';
import { API_BASELINE, backupOf, expectedOf, FIXTURES } from './fixture-files.js';

/** Public, as the fixture is. It protects nothing. */
const ENCRYPTION_KEY = Buffer.alloc(32, 'test').toString('base64');

/** One line for each route, which keeps the file small and its changes readable. */
async function recordApi(ledger) {
  const { paths, components } = await ledger.api('GET', '/openapi.json');
  const lines = Object.entries(paths).map((entry) =>
    entry.map((part) => JSON.stringify(part)).join(':'),
  );
  const text = `{"components":${JSON.stringify(components)},"paths":{\n${lines.sort().join(',\n')}\n}}\n`;
  writeFileSync(API_BASELINE, text);
}

async function recordBackup(ledger) {
  const fixture = await startFixture(undefined);
  const { sealedCall } = await giveHistory(ledger, fixture).finally(fixture.close);
  rmSync(backupOf(VERSION), { force: true });
  const made = await runCli(['backup', backupOf(VERSION), '--json'], { env: ledger.settings });
  if (made.code !== 0) throw new Error(made.stderr);
  const expected = {
    encryptionKey: ENCRYPTION_KEY,
    admin: ledger.admin,
    sealedCall: sealedCall.id,
    auditSize: made.json.auditSize,
    auditRoot: made.json.auditRoot,
    checkpoint: await ledger.api('GET', '/audit/checkpoint'),
    history: await historyOf(ledger),
  };
  writeFileSync(expectedOf(VERSION), `${JSON.stringify(expected, null, 2)}\n`);
}

const RECORDERS = { api: recordApi, backup: recordBackup };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(RECORDERS);
if (!wanted.every((name) => name in RECORDERS)) throw new Error('Name "api", "backup" or neither.');
mkdirSync(FIXTURES, { recursive: true });
const ledger = await startLedger(undefined, { ENCRYPTION_KEY });
try {
  for (const name of wanted) await RECORDERS[name](ledger);
} finally {
  await ledger.remove();
}
console.log(`Recorded in tests/compatibility/fixtures: ${wanted.join(', ')}.`);
