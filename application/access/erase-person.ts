import { teamsOf } from '../../domain/access/access.js';
import { erase, people } from '../../domain/access/person.js';
import { setPlatformRole, setSuspended } from '../../domain/access/platform-decisions.js';
import { platform, PLATFORM_ID } from '../../domain/access/platform.js';
import { dropMember, requireAnotherOwner } from '../../domain/access/team-decisions.js';
import { teams } from '../../domain/access/team.js';
import { dropGrant } from '../../domain/gateway/gateway-decisions.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { notFound } from '../../domain/refusal.js';
import { disconnectPerson } from '../oauth/disconnect.js';
import { asPlatformAdmin, useCase } from '../use-case.js';
import { revokeCredentials } from './credentials.js';
import { dropInvitations } from './invitations.js';

/**
 * Leaves nothing of a person but their id in the log. They are suspended first, so an erasure that
 * is cut short leaves them locked out, and repeating it finishes the job.
 */
export const erasePerson = useCase(asPlatformAdmin, async ({ services, asker }, id: string) => {
  const { commands, profiles, addresses } = services;
  const { access } = asker;
  const person = access.people.get(id);
  if (person === undefined) throw notFound('person');
  const memberships = teamsOf(access, { type: 'user', id });
  for (const team of memberships) requireAnotherOwner(team, id);

  await commands.execute(asker, platform, PLATFORM_ID, (state) => [
    ...setSuspended(state, id, true),
    ...setPlatformRole(state, id, null),
  ]);
  for (const { slug } of memberships) {
    await commands.execute(asker, teams, slug, (team) => dropMember(team, id));
  }
  for (const granting of access.gateways.values()) {
    if (dropGrant(granting, id).length === 0) continue;
    await commands.execute(asker, gateways, granting.slug, (gateway) => dropGrant(gateway, id));
  }
  await revokeCredentials(services, asker, id);
  await disconnectPerson(services, id);
  const invitations = person.email === undefined ? [] : await addresses.sentTo(person.email);
  await dropInvitations(services, asker, invitations, 'revoked');
  await profiles.erase(id);
  await commands.execute(asker, people, id, erase);
});
