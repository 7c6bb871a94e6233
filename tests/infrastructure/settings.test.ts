import { readFileSync } from 'node:fs';
import t from 'tap';
import { appUrlOf, readSettings, SETTING_NAMES } from '../../infrastructure/settings.js';

t.test('nothing needs to be set', async (t) => {
  const settings = readSettings({ PORT: '', DATABASE_URL: ' ' });
  t.hasStrict(settings, {
    DATA_DIR: '.mcp-ledger',
    HEALTH_CHECK_INTERVAL: 300_000,
    MAX_STALENESS: 30_000,
    ALLOW_LOOPBACK_SERVERS: false,
    DATABASE_URL: undefined,
  });
  t.equal(appUrlOf(settings, settings.PORT), 'http://127.0.0.1:8080');
  t.equal(appUrlOf(readSettings({ HOST: '::1' }), 81), 'http://[::1]:81');
  t.equal(
    appUrlOf(readSettings({ APP_URL: 'https://Ledger.example/' }), 81),
    'https://ledger.example',
  );
});

t.test('each wrong setting is named', async (t) => {
  const wrongValues = {
    PORT: ['70000', 'http'],
    HOST: ['a b', 'abc:8080', '999.1.1.1'],
    APP_URL: ['ledger.example', 'https://ledger.example/path'],
    HEALTH_CHECK_INTERVAL: ['5', '500ms', '-1s', '99d'],
    MAX_STALENESS: ['0'],
    LOG_LEVEL: ['loud'],
    BOOTSTRAP_ADMIN_TOKEN: ['short'],
    DATABASE_URL: ['mysql://db/ledger'],
    ALLOW_LOOPBACK_SERVERS: ['perhaps'],
    ALLOW_LOOPBACK_PORTS: ['*', '0', '9001,70000', '9001-9005'],
  };
  for (const [name, values] of Object.entries(wrongValues)) {
    for (const value of values)
      t.throws(() => readSettings({ [name]: value }), new RegExp(`^${name} `));
  }
});

t.test('settings that do not go together are refused', async (t) => {
  t.throws(() => readSettings({ DATABASE_URL: 'postgres://db/ledger' }), /^ENCRYPTION_KEY /);
  t.throws(() => readSettings({ EVENTSTORE_URL: 'esdb://log:2113' }), /needs DATABASE_URL/);
  for (const open of [{ APP_URL: 'https://ledger.example' }, { HOST: '0.0.0.0' }]) {
    t.throws(() => readSettings({ ALLOW_LOOPBACK_SERVERS: 'true', ...open }), /loopback APP_URL/);
  }
});

t.test('every setting is in the manual', async (t) => {
  const page = readFileSync(new URL('../../../docs/settings.md', import.meta.url), 'utf8');
  t.same(
    SETTING_NAMES.filter((name) => !page.includes(`\`${name}\``)),
    [],
  );
});

t.test("loopback ports can be listed in production, but never the product's own", async (t) => {
  const listed = { APP_URL: 'https://ledger.example', ALLOW_LOOPBACK_PORTS: '443, 9001' };
  t.strictSame(readSettings(listed).ALLOW_LOOPBACK_PORTS, [443, 9001]);
  t.throws(() => readSettings({ ...listed, PORT: '9001' }), /own port, as given by PORT/);
  t.throws(() => readSettings({ ...listed, APP_URL: 'https://localhost' }), /given by APP_URL/);
});
