import { credentialsOf, type Access } from '../access/access.js';
import { isUsable } from '../access/credential.js';
import { openInvitations, type Team } from '../access/team.js';
import { serverUnavailable } from '../server/serving.js';
import {
  bySlug,
  continues,
  credentialItem,
  invitationItem,
  stops,
  webhookItem,
  type Holdings,
} from './effects.js';

/** All that archiving `team` would and would not stop. */
export function archivingEffects(access: Access, team: Team, holdings: Holdings, now: number) {
  const { slug } = team;
  const servers = holdings.servers.filter((server) => server.team === slug);
  const inCatalog = new Set(
    servers
      .filter(
        (server) =>
          !serverUnavailable({ ...server, teamArchived: false, ownServers: undefined }, 'everyone'),
      )
      .map(({ id }) => id),
  );
  const losing = [...access.gateways.values()].filter(
    (gateway) =>
      gateway.team !== slug && gateway.servers.some(({ serverId }) => inCatalog.has(serverId)),
  );
  const keys = team.serviceAccounts
    .flatMap(({ id }) => credentialsOf(access, id))
    .filter((key) => isUsable(key, now));
  const webhooks = holdings.webhooks.filter((each) => each.team === slug && each.enabled);
  return [
    ...stops(
      'team_gateways',
      'Its gateways stop, for keys and signed-in clients alike.',
      [...access.gateways.by('team').inGroup(slug)].map(bySlug),
    ),
    ...stops(
      'granted_gateways',
      'Its members lose the platform gateways that are granted to it, unless they have another grant.',
      [...access.gateways.by('grantee').inGroup(slug)].map(bySlug),
    ),
    ...stops(
      'servers',
      'Its servers leave the catalog. They are no longer checked, and nothing of them can be reviewed.',
      servers.map(bySlug),
    ),
    ...stops('other_gateways', 'Other gateways lose its servers.', losing.map(bySlug)),
    ...stops(
      'account_keys',
      'Its service accounts’ keys stop.',
      keys.map((key) => credentialItem(access, key)),
    ),
    ...stops(
      'invitations',
      'Its open invitations can be declined, but not accepted.',
      openInvitations(team, now).map((invitation) => invitationItem(team, invitation)),
    ),
    ...stops('changes', 'Nothing of the team can be changed, and nobody can join or leave it.'),
    ...continues('webhooks', 'Its webhooks stay switched on.', webhooks.map(webhookItem)),
    ...continues(
      'members',
      'Its members can still read it, and keep their own keys, tokens, connections and other teams.',
    ),
    ...continues('data', 'Nothing is deleted. Restoring the team undoes all of this.'),
  ];
}
