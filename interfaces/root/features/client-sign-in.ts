import { createAccessTokens } from '../../../application/client-sign-in/access-tokens.js';
import { createClients } from '../../../application/client-sign-in/clients.js';
import { createDocumentReader } from '../../../application/client-sign-in/documents.js';
import { createGrants } from '../../../application/client-sign-in/grants.js';
import { createClientStore } from '../../../infrastructure/client-sign-in/clients-table.js';
import { createGrantStore } from '../../../infrastructure/client-sign-in/grant-tables.js';
import { authorizeRoutes } from '../../client-sign-in/authorize-routes.js';
import { tokenRoutes } from '../../client-sign-in/token-routes.js';
import { mountPages } from '../../pages/mount.js';
import type { WireFeature } from '../feature.js';

const FORGET_EVERY_MS = 600_000;

export const clientSignIn: WireFeature = (core) => {
  const { services, browser, settings, sql, appUrl } = core;
  const lifetimeMs = settings.CLIENT_GRANT_LIFETIME;
  const clients = createClients(
    createClientStore(sql),
    createDocumentReader(core.outbound.fetch, settings.ALLOW_LOOPBACK_SERVERS),
  );
  const grants = createGrants({
    services,
    store: createGrantStore(sql),
    accessTokens: createAccessTokens(core.cipher),
    appUrl,
    lifetimeMs,
  });
  async function run() {
    await grants.removeExpired();
    await clients.removeAbandoned();
  }
  return {
    async site(app) {
      await tokenRoutes(app, clients, grants);
      await mountPages(app, browser, (pages) =>
        authorizeRoutes(pages, { browser, clients, grants, appUrl, lifetimeMs }),
      );
    },
    jobs: [{ name: 'expired client sign-ins', everyMs: FORGET_EVERY_MS, run }],
  };
};
