// One ledger and one browser serve all of these.
import t from 'tap';
import { requireBrowser, startBrowser } from '../support/console.js';
import { startLedger } from '../support/ledger.js';
import { admin } from './managing/admin.js';
import { auditing } from './managing/auditing.js';
import { everyScreen } from './managing/every-screen.js';
import { gateways } from './managing/gateways.js';
import { teams } from './managing/teams.js';

requireBrowser();
const ledger = await startLedger(t, { CALL_SEAL_INTERVAL: '1s' });
const browser = await startBrowser(t, ledger);
// The first admin's. Its time zone is not UTC, so that a time that is not converted shows.
const page = await browser.open(t, '/me', { timezoneId: 'Asia/Tokyo' });

for (const part of [gateways, auditing, teams, admin, everyScreen]) {
  t.test(part.name, (t) => part(t, ledger, page, browser));
}
