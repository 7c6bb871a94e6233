// One ledger and one browser serve all of these. The first run makes the team for the rest.
import t from 'tap';
import { requireBrowser, startBrowser } from '../support/console.js';
import { startReplica } from '../support/ledger.js';
import { createStorage } from '../support/storage.js';
import { firstRun } from './first-run.js';
import { history } from './history.js';
import { markup } from './markup.js';
import { review } from './review.js';
import { servers } from './servers.js';

requireBrowser();
const storage = await createStorage();
const replica = await startReplica(storage.settings);
const ledger = { ...replica, admin: replica.first.admin };
t.teardown(() => ledger.close().then(storage.remove));
const browser = await startBrowser(t, ledger);

for (const part of [firstRun, review, history, servers, markup]) await part(t, ledger, browser);
