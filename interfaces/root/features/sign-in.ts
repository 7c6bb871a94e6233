import { forgetErased } from '../../../application/sign-in/admit.js';
import { createInvitationAddresses } from '../../../infrastructure/people/invitation-addresses-table.js';
import { createOidcIdentities } from '../../../infrastructure/sign-in/oidc-identities-table.js';
import { createOidcProvider } from '../../../infrastructure/sign-in/oidc-provider.js';
import { oidcRoutes } from '../../api/sign-in/oidc-routes.js';
import { signInRoutes } from '../../api/sign-in/sign-in-routes.js';
import { mountPages } from '../../pages/mount.js';
import { OIDC_CALLBACK_PATH, oidcPages } from '../../pages/oidc-pages.js';
import { signInPages } from '../../pages/sign-in-pages.js';
import type { Core } from '../core.js';
import type { WireFeature } from '../feature.js';
import { linksOf } from '../sign-in-links.js';

const FORGET_EVERY_MS = 600_000;

function providerOf({ settings, appUrl, outbound, log }: Core) {
  const { OIDC_ISSUER: issuer, OIDC_CLIENT_ID: clientId } = settings;
  if (issuer === undefined || clientId === undefined) return undefined;
  const given = {
    issuer,
    clientId,
    clientSecret: settings.OIDC_CLIENT_SECRET,
    scopes: settings.OIDC_SCOPES,
    groupsClaim: settings.OIDC_GROUPS_CLAIM,
    redirectUri: appUrl + OIDC_CALLBACK_PATH,
  };
  return createOidcProvider(given, outbound.fetch, log);
}

export const signIn: WireFeature = (core) => {
  const { browser, settings, sql } = core;
  const needs = { browser, links: linksOf(core), issuer: settings.OIDC_ISSUER };
  const provider = providerOf(core);
  const admission = {
    ...core.services,
    addresses: createInvitationAddresses(sql),
    identities: createOidcIdentities(sql),
    rules: settings.OIDC_GROUP_TEAMS,
    signUp: settings.OIDC_SIGN_UP,
  };
  async function run() {
    await browser.sessions.removeExpired();
    await needs.links.removeExpired();
    await forgetErased(admission);
  }
  return {
    api(api) {
      signInRoutes(api, needs);
      oidcRoutes(api, admission);
    },
    site: (app) =>
      mountPages(app, browser, (pages) => {
        signInPages(pages, needs);
        if (provider) oidcPages(pages, { ...core, provider, admission });
      }),
    jobs: [{ name: 'expired sign-ins', everyMs: FORGET_EVERY_MS, run }],
  };
};
