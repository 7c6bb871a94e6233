import { randomBytes } from 'node:crypto';
import t from 'tap';
import { openDatabase } from '../../infrastructure/database/database.js';
import { beginRotation, finishRotation } from '../../infrastructure/secrets/keys.js';
import { readSettings } from '../../infrastructure/settings.js';
import { checkKeys } from '../../infrastructure/doctor/keys-check.js';
import { freshStorage, silentLog } from '../support/storage.js';

await t.test('the remedy for a needless previous key fits where that key is', async (t) => {
  const { DATA_DIR } = await freshStorage(t, { serverUrl: '' });
  const database = await openDatabase({ dataDir: DATA_DIR }, silentLog);
  t.teardown(() => database.close());
  const findings = (env = {}) => checkKeys(readSettings({ DATA_DIR, ...env }), database.sql);

  beginRotation(DATA_DIR);
  t.match(await findings(), [{ status: 'warning', remedy: /^Run "mcp-ledger rotate-key"/ }]);
  finishRotation(DATA_DIR);
  t.match(await findings(), [{ status: 'ok' }]);
  t.match(await findings({ ENCRYPTION_KEY_PREVIOUS: randomBytes(32).toString('base64') }), [
    { status: 'warning', remedy: /^Unset ENCRYPTION_KEY_PREVIOUS/ },
  ]);
});
