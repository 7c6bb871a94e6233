import { teamsOf } from '../../domain/access/access.js';
import { erase, people } from '../../domain/access/person.js';
import {
  platform,
  PLATFORM_ID,
  setPlatformRole,
  setSuspended,
} from '../../domain/access/platform.js';
import { dropMember, requireAnotherOwner } from '../../domain/access/team-decisions.js';
import { teams } from '../../domain/access/team.js';
import { dropGrant } from '../../domain/gateway/gateway-decisions.js';
import { gateways } from '../../domain/gateway/gateway.js';
import { notFound } from '../../domain/refusal.js';
import type { Command } from '../command.js';
import { disconnectPerson } from '../oauth/disconnect.js';
import { dropInvitations, type InvitingServices } from './invitations.js';
import { revokeCredentials } from './revoke-credentials.js';

/**
 * Leaves nothing of a person but their id in the log. They are suspended first, so an erasure that
 * is cut short leaves them locked out, and repeating it finishes the job.
 */
export async function erasePerson(services: InvitingServices, command: Command, id: string) {
  const { commands, profiles, addresses, snapshot } = services;
  const { access } = await snapshot.sync();
  const person = access.people.get(id);
  if (person === undefined) throw notFound('person');
  const memberships = teamsOf(access, { type: 'user', id });
  for (const team of memberships) requireAnotherOwner(team, id);

  await commands.execute(command, platform, PLATFORM_ID, (state) => [
    ...setSuspended(state, id, true),
    ...setPlatformRole(state, id, null),
  ]);
  for (const { slug } of memberships) {
    await commands.execute(command, teams, slug, (team) => dropMember(team, id));
  }
  for (const granting of access.gateways.values()) {
    if (dropGrant(granting, id).length === 0) continue;
    await commands.execute(command, gateways, granting.slug, (gateway) => dropGrant(gateway, id));
  }
  await revokeCredentials(services, command, id);
  await disconnectPerson(services, id);
  const invitations = person.email === undefined ? [] : await addresses.sentTo(person.email);
  await dropInvitations(services, command, invitations, 'revoked');
  await profiles.erase(id);
  await commands.execute(command, people, id, erase);
  // An edit that was under way may have saved the profile again.
  await profiles.erase(id);
}
