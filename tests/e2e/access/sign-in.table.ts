import { signedInBrowser } from '../../support/browser.js';
import { registeredClient } from '../../support/client-sign-in.js';
import { TEAM } from '../../support/ledger.js';
import { anyone, from, only, PLATFORM, signedIn } from './rows.js';

let grant;

export async function setUp({ ledger, as }) {
  const slug = 'signed-in';
  await ledger.api('POST', '/gateways', { slug, name: slug, team: TEAM, servers: [] });
  const client = await registeredClient(ledger.url, slug);
  await client.signIn(await signedInBrowser(ledger, as.member.id));
  [grant] = await as.member.list('/client-grants');
}

export const rows = {
  'GET /sign-in': anyone,
  'POST /sign-out': anyone,
  'POST /me/sign-in-link': signedIn,
  'DELETE /me/sessions': signedIn,
  'POST /people/{id}/sign-in-link': only('platformAdmin'),
  'DELETE /people/{id}/sessions': only('platformAdmin'),
  'DELETE /people/{id}/oidc-identity': only('platformAdmin'),

  'GET /client-grants': signedIn,
  'GET /people/{id}/client-grants': only(PLATFORM),
  'DELETE /client-grants/{id}': {
    allowed: ['member', 'platformAdmin'],
    hidden: [...from('editor'), 'outsider'],
    send: () => ({ path: `/client-grants/${grant.id}` }),
  },
};
