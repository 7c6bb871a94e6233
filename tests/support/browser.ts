import { randomUUID } from 'node:crypto';
import { PROOF } from '../../domain/sign-in/session.js';

/** The conformance suite calls the mock servers that it starts `localhost`. */
const THIS_MACHINE = ['127.0.0.1', 'localhost'];

const unescaped = (text) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** A browser without a screen: cookies and proofs by origin, redirects, links and forms. */
export function createTestBrowser() {
  const [jars, proofs] = [new Map(), new Map()];
  const jarOf = (url) => {
    const { origin } = new URL(url);
    if (!jars.has(origin)) jars.set(origin, new Map());
    return jars.get(origin);
  };
  const cookieFor = (url) => [...jarOf(url)].map((pair) => pair.join('=')).join('; ');

  /** One request. Gives `{url, status, headers, text, location}`. */
  async function send(url, init: RequestInit = {}) {
    if (!THIS_MACHINE.includes(new URL(url).hostname))
      throw new Error(`Sent off this machine: ${url}`);
    const headers = { cookie: cookieFor(url), ...(init.headers as object) };
    const response = await fetch(url, { ...init, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) jarOf(url).set(name, value);
      else jarOf(url).delete(name);
    }
    const text = await response.text();
    // What the script of the page after a sign-in does.
    const [, onward, proof] = /href="([^"]*)" data-proof="([^"]*)"/.exec(text) ?? [];
    if (proof) proofs.set(new URL(url).origin, proof);
    const location = proof ? unescaped(onward) : response.headers.get('location');
    return {
      url: String(url),
      status: response.status,
      headers: response.headers,
      text,
      location: location && new URL(location, url).href,
    };
  }

  /** Follows redirects, but not one whose address starts with `until`: that is left in `location`. */
  async function open(url, { until = '', ...init }: RequestInit & { until?: string } = {}) {
    let page = await send(url, init);
    while (page.location && !(until && page.location.startsWith(until))) {
      page = await send(page.location);
    }
    return page;
  }

  /** Posts the first form of `page`, with its hidden fields and `fields`. */
  function submit(page, fields = {}, { until = '', origin = new URL(page.url).origin } = {}) {
    const [form] = /<form[^]*?<\/form>/.exec(page.text) ?? [];
    if (!form) throw new Error(`${page.url} has no form: ${page.status} ${textOf(page)}`);
    const hidden = form.matchAll(/type="hidden"\s+name="([^"]*)"\s+value="([^"]*)"/g);
    const given = Object.fromEntries(
      [...hidden].map(([, name, value]) => [name, unescaped(value)]),
    );
    const action = new URL(unescaped(/action="([^"]*)"/.exec(form)?.[1] ?? ''), page.url);
    const body = new URLSearchParams({ ...given, ...fields });
    if (proofs.has(action.origin)) body.set(PROOF.name, proofs.get(action.origin));
    return open(action, { method: 'POST', headers: { origin }, body, until });
  }

  /** Calls the API of the installation at `url` as the console does. */
  async function api(url, method, path, body?, headers: object = { origin: url }) {
    const answer = await send(`${url}/api/v1${path}`, {
      method,
      headers: {
        [PROOF.header]: proofs.get(url) ?? '',
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: JSON.stringify(body),
    });
    return { ...answer, body: answer.text && JSON.parse(answer.text) };
  }

  return { jarOf, proofs, cookieFor, send, open, submit, api };
}

/** What a person reads on `page`. */
export const textOf = ({ text }) =>
  unescaped(text.replace(/<head>[^]*<\/head>|<[^>]*>/g, ' '))
    .replace(/\s+/g, ' ')
    .trim();

/** A browser in which `person` is signed in to `ledger`. */
export async function signedInBrowser(ledger, person = ledger.admin) {
  const how = { method: 'link', link: randomUUID(), source: 'self', issuedBy: person };
  const { secret, proof } = await ledger.core.services.sessions.begin(person, how, randomUUID());
  const browser = createTestBrowser();
  browser.jarOf(ledger.url).set('mcp_ledger_session', secret);
  browser.proofs.set(ledger.url, proof);
  return browser;
}

/** Opens a sign-in link and does what its page's script does. Gives the page that asks to confirm. */
export async function openLink(browser, link) {
  return browser.submit(await browser.open(link), { link: new URL(link).hash });
}
