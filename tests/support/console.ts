import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { PROOF } from '../../domain/sign-in/session.js';
import { signedInBrowser } from './browser.js';

/** The headless shell comes first, because it takes a third less CPU. */
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
const FOLDERS = (process.env.PATH ?? '').split(delimiter);
const WAIT_MS = 30_000;
export const FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

export const executablePath =
  process.env.TEST_BROWSER ??
  NAMES.flatMap((name) => FOLDERS.map((folder) => join(folder, name))).find(existsSync);

export const hasBrowser = executablePath !== undefined;

/** Ends the test file as skipped if there is no browser. Call it before starting anything. */
export function requireBrowser() {
  if (executablePath) return;
  console.log('TAP version 14\n1..0 # SKIP no Chromium on PATH or in TEST_BROWSER');
  process.exit(0);
}

/** The serious and critical violations that axe finds on `page` as it is now. */
export async function violations(page) {
  await page.locator('.loading').first().waitFor({ state: 'detached' });
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(AXE);
  const found = await page.evaluate(`axe.run({ resultTypes: ['violations'] })`);
  return found.violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) =>
      nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`),
    );
}

/** Asserts that the page passes axe, and needs no sideways scrolling, in each of `themes`. */
export async function audit(t, page, ...themes) {
  for (const colorScheme of themes.length > 0 ? themes : ['light']) {
    await page.emulateMedia({ colorScheme });
    const found = await violations(page);
    if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
      found.push('too wide');
    t.strictSame(found, [], `${page.url()} is accessible (${colorScheme})`);
  }
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });
export const field = (within, label) => within.getByLabel(label, { exact: true });

/** One browser for a test file, closed when `t` ends (or by `close()`, without `t`). */
export async function startBrowser(t, ledger) {
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  t?.teardown(() => browser.close());

  async function sessionOf(replica, person) {
    const { url } = replica;
    const { jarOf, proofs } = await signedInBrowser(replica, person);
    const localStorage = [{ name: PROOF.name, value: proofs.get(url) }];
    return {
      cookies: Array.from(jarOf(url), ([name, value]) => ({ name, value, url })),
      origins: [{ origin: url, localStorage }],
    };
  }

  return {
    close: () => browser.close(),

    /**
     * Opens `path` signed in as the person with the id `as` (by default the first admin; null for
     * nobody), on the replica `via`. `t` fails on a page error, a breach of the policy, a script's
     * dialog, or a request to an origin that is neither that replica's nor in `origins`.
     */
    async open(t, path, { as = ledger.admin, via = ledger, origins = [], ...options } = {}) {
      const viewport = { width: 1360, height: 900 };
      const storageState = as ? await sessionOf(via, as) : undefined;
      const context = await browser.newContext({
        baseURL: via.url,
        viewport,
        reducedMotion: 'reduce',
        storageState,
        ...options,
      });
      context.setDefaultTimeout(WAIT_MS);
      const allowed = [via.url, ...origins];
      context.on('request', (request) => {
        const { origin, href } = new URL(request.url());
        if (!allowed.includes(origin)) t.fail(`a request to another host: ${href}`);
      });
      context.on('weberror', (failure) => t.fail(`a page error: ${failure.error().stack}`));
      context.on('dialog', (dialog) => {
        // The browser asks this before it drops a form's edits.
        if (dialog.type() === 'beforeunload') return dialog.accept();
        t.fail(`a script opened a dialog: ${dialog.message()}`);
        return dialog.dismiss();
      });
      await context.exposeFunction('reportBreach', (what) => t.fail(`the CSP blocked ${what}`));
      await context.addInitScript(
        `addEventListener('securitypolicyviolation', (event) =>
          reportBreach(event.violatedDirective + ' ' + event.blockedURI + ' ' + event.sourceFile))`,
      );
      t.teardown(() => context.close());
      const page = await context.newPage();
      await page.goto(path);
      return page;
    },
  };
}
