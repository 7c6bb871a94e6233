import { from, inTeam, only, PLATFORM, signedIn, TEAM_ROLES } from './rows.js';

const platformAdmins = only('platformAdmin');

export async function setUp({ ledger, fixture, ids }) {
  const urls = {
    authorizationUrl: `${fixture.origin}/authorize`,
    tokenUrl: `${fixture.origin}/token`,
  };
  const app = { name: 'Forge', clientId: 'app', tokenMethod: 'none', ...urls };
  ids.providers = (await ledger.api('POST', '/providers', { slug: 'forge', ...app })).slug;
  ids.connections = crypto.randomUUID();
}

export const rows = {
  // The outsider owns another team.
  'POST /detect': only(from('editor'), 'platformAdmin', 'outsider'),
  'POST /servers/{slug}/authorize': inTeam(from('editor')),
  'PATCH /servers/{slug}/reader': { ...inTeam(TEAM_ROLES, PLATFORM), evenArchived: true },
  'GET /connections': signedIn,
  'DELETE /connections/{id}': signedIn,
  'POST /consent-links': signedIn,
  'GET /providers': signedIn,
  'GET /providers/{slug}': signedIn,
  'POST /providers': platformAdmins,
  'PATCH /providers/{slug}': platformAdmins,
  'DELETE /providers/{slug}': platformAdmins,
};
