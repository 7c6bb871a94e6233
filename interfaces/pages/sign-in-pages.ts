import type { FastifyInstance, FastifyRequest } from 'fastify';
import type { Links } from '../../application/sign-in/links.js';
import type { Profile } from '../../domain/access/person.js';
import { LINK_PATH } from '../../domain/sign-in/link.js';
import { localPath } from '../../domain/sign-in/session.js';
import { MINUTE_MS } from '../../domain/time.js';
import { NEXT_KEY, SIGN_IN_PATH, type Browser } from './browser.js';
import { formOf, queryOf } from './forms.js';
import { html, sendPage } from './html.js';

export const OIDC_PATH = '/sign-in/oidc';
const SIGN_OUT_PATH = '/sign-out';
/** The forms avoid `LINK_PATH`: a link pasted over a page of that address would load nothing. */
const CHECK_PATH = `${LINK_PATH}/check`;
const SPEND_PATH = `${LINK_PATH}/confirm`;

/** A link that is opened this soon after a page asked for one leads back to that page. */
const RETURN_MS = 30 * MINUTE_MS;

const KEEP_NEXT = `
const next = document.forms[0].elements.next.value;
if (next !== '/') localStorage.setItem('${NEXT_KEY}', JSON.stringify({ next, at: Date.now() }));`;

/** Hands the fragment to the form, and leaves it out of the browser's history. */
const READ_FRAGMENT = `
const [form] = document.forms;
const kept = JSON.parse(localStorage.getItem('${NEXT_KEY}'));
if (kept && Date.now() - kept.at < ${RETURN_MS}) form.elements.next.value = kept.next;
(onhashchange = () => {
  if (!location.hash) return;
  form.elements.link.value = location.hash;
  history.replaceState(null, '', location.pathname);
  form.submit();
})();`;

export const nameOf = ({ name, email }: Profile) => (email ? `${name} (${email})` : name);

/** Leads to `next` by way of signing in again. */
export const signOutForm = (next: string) =>
  html`<form method="post" action="${SIGN_OUT_PATH}" class="muted">
    <input type="hidden" name="next" value="${next}" />
    Not you? <button class="plain">Sign out</button>
  </form>`;

const linkForm = (next: string) =>
  html`<form method="post" action="${CHECK_PATH}">
    <input type="hidden" name="next" value="${next}" />
    <label for="link">Sign-in link</label>
    <input id="link" name="link" required autocomplete="off" spellcheck="false" />
    <p class="actions"><button>Continue</button></p>
  </form>`;

const MAKING_A_LINK = html`<p class="muted">
    If you run this installation, make a link with this command, in the folder and with the settings
    that you started it with:
  </p>
  <p><code>npx mcp-ledger sign-in-link --host</code></p>
  <p class="muted">
    Where mcp-ledger is installed or in its container, leave out <code>npx</code>. With a management
    token in <code>MCP_LEDGER_TOKEN</code>, leave out <code>--host</code> and run it anywhere.
  </p>`;

const withLink = (next: string) =>
  html`<p>Paste your one-time sign-in link. A platform admin can make one for you.</p>
    ${linkForm(next)} ${MAKING_A_LINK}`;

const withProvider = (issuer: string, next: string) =>
  html`<p>Use your organisation's account at <strong>${new URL(issuer).host}</strong>.</p>
    <p class="actions">
      <a class="button" href="${OIDC_PATH}?next=${encodeURIComponent(next)}">Sign in</a>
    </p>
    <details>
      <summary>I have a sign-in link</summary>
      ${linkForm(next)} ${MAKING_A_LINK}
    </details>`;

function posted(request: FastifyRequest) {
  const form = formOf(request);
  return { pasted: form.get('link') ?? '', next: localPath(form.get('next')) };
}

/** Only a press of the last button spends a link, so a preview or a mail scanner never does. */
export function signInPages(pages: FastifyInstance, browser: Browser, links: Links) {
  const { issuer } = links;
  pages.get(SIGN_IN_PATH, async (request, reply) => {
    const next = localPath(queryOf(request).get('next'));
    // A link and no redirect: a browser that has lost its proof would be sent back for ever.
    const onward =
      (await browser.viewer(request)) &&
      html`<p class="warning">
        This browser has signed in before. <a href="${next}">Carry on</a>, or sign in again if that
        brings you back here.
      </p>`;
    const body = html`${onward}${issuer === undefined ? withLink(next) : withProvider(issuer, next)}`;
    return sendPage(reply, { title: 'Sign in', body, script: KEEP_NEXT });
  });

  pages.post(SIGN_OUT_PATH, async (request, reply) => {
    await browser.signOut(request, reply);
    return browser.askToSignIn(request, reply, posted(request).next);
  });

  pages.get(LINK_PATH, (_, reply) =>
    sendPage(reply, { title: 'Sign in', body: withLink('/'), script: READ_FRAGMENT }),
  );

  pages.post(CHECK_PATH, async (request, reply) => {
    const { pasted, next } = posted(request);
    const { secret, person } = await links.inspect(pasted);
    const current = await browser.viewer(request);
    const other = current?.person !== person.id && current?.access.people.get(current.person);
    const body = html`<p>This link signs you in as <strong>${nameOf(person)}</strong>.</p>
      ${other && html`<p class="warning">That signs ${nameOf(other)} out of this browser.</p>`}
      <form method="post" action="${SPEND_PATH}">
        <input type="hidden" name="link" value="${secret}" />
        <input type="hidden" name="next" value="${next}" />
        <p class="actions"><button>Sign in</button></p>
      </form>
      <p class="muted">It works once. If that is not you, close this page.</p>`;
    return sendPage(reply, { title: 'Sign in', body });
  });

  pages.post(SPEND_PATH, async (request, reply) => {
    const { pasted, next } = posted(request);
    return browser.signIn(request, reply, await links.spend(pasted), next);
  });
}
