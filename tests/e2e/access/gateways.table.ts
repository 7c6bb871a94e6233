import { TEAM } from '../../support/ledger.js';
import { from, inTeam, only, PLATFORM, signedIn, TEAM_ROLES } from './rows.js';

const servers = [{ slug: 'files' }];

export async function setUp({ ledger, ids }) {
  ids.gateways = 'ours';
  await ledger.api('POST', '/gateways', { slug: 'ours', name: 'Ours', team: TEAM, servers });
  const grants = [{ team: TEAM }];
  await ledger.api('POST', '/gateways', { slug: 'granted', name: 'Granted', servers, grants });
}

const creating = (team?) => (_, role) => ({
  body: { slug: `${team ?? 'platform'}-${role.toLowerCase()}`, name: role, team, servers },
});

/** The platform gateway that is granted to the team. */
const granted = (body, ...roles) => ({
  ...inTeam(...roles),
  send: () => ({ path: '/gateways/granted', body }),
});

export const rows = {
  'GET /gateways': signedIn,
  'POST /gateways #of a team': { ...inTeam(from('admin')), send: creating(TEAM) },
  'POST /gateways #of the platform': { ...only('platformAdmin'), send: creating() },
  'GET /gateways/{slug}': inTeam(TEAM_ROLES, PLATFORM),
  'GET /gateways/{slug} #of the platform': granted(undefined, TEAM_ROLES, PLATFORM),
  'PATCH /gateways/{slug}': inTeam(from('admin')),
  'PATCH /gateways/{slug} #of the platform': granted({}, 'platformAdmin'),
  'DELETE /gateways/{slug}': inTeam(from('admin')),
};
