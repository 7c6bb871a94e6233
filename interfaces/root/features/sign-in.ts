import { admit, forgetErased } from '../../../application/sign-in/admit.js';
import { createOidcProvider } from '../../../infrastructure/sign-in/oidc-provider.js';
import { signInRoutes } from '../../api/sign-in/sign-in-routes.js';
import { mountPages } from '../../pages/mount.js';
import { OIDC_CALLBACK_PATH, oidcPages } from '../../pages/oidc-pages.js';
import { signInPages } from '../../pages/sign-in-pages.js';
import type { Core } from '../core.js';
import type { WireFeature } from '../feature.js';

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
  const { browser, settings, services } = core;
  const provider = providerOf(core);
  const admission = {
    ...services,
    rules: settings.OIDC_GROUP_TEAMS,
    signUp: settings.OIDC_SIGN_UP,
  };
  async function run() {
    await services.sessions.removeExpired();
    await services.links.removeExpired();
    await forgetErased(services);
  }
  return {
    api: (api) => signInRoutes(api, core),
    site: (app) =>
      mountPages(app, browser, (pages) => {
        signInPages(pages, browser, services.links);
        if (provider) oidcPages(pages, { ...core, provider, admit: admit.bind(null, admission) });
      }),
    jobs: [{ name: 'expired sign-ins', everyMs: FORGET_EVERY_MS, run }],
  };
};
