import { requireBrowser, startBrowser } from './console.js';
import { startLedger, startReplica } from './ledger.js';
import { addPerson } from './people.js';

/**
 * Two platform admins in one browser. With TEST_DATABASE_URL, each uses a replica of their own.
 * `first` and `second` are their API clients, each with `id`, `name` and `open(t, path, options)`.
 * `ledger` is the first admin's replica, and `browser` opens its pages for anybody.
 */
export async function startTwoAdmins(t, settings = {}) {
  requireBrowser();
  const ledger = await startLedger(undefined, settings);
  const other = ledger.settings.DATABASE_URL ? await startReplica(ledger.settings) : undefined;
  const browser = await startBrowser(undefined, ledger);
  t.teardown(async () => {
    await browser.close();
    await other?.close();
    await ledger.remove();
  });

  const adminAt = async (via, client) => {
    const { id, name } = await client.api('GET', '/me');
    const open = (t, path, options = {}) => browser.open(t, path, { as: id, via, ...options });
    return { ...client, id, name, open };
  };
  const via = other ?? ledger;
  const colleague = await addPerson(via, { name: 'Second admin', platformRole: 'admin' });
  const [first, second] = [await adminAt(ledger, ledger), await adminAt(via, colleague)];
  return { ledger, browser, first, second };
}
