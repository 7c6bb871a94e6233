import { randomUUID } from 'node:crypto';
import { isActivePerson, type Asker } from '../../domain/access/access.js';
import type { TeamPermission } from '../../domain/access/permissions.js';
import * as decide from '../../domain/access/team-decisions.js';
import {
  requireServiceAccount,
  teams,
  type Team,
  type TeamEvent,
} from '../../domain/access/team.js';
import { invalid } from '../../domain/refusal.js';
import { asPlatformAdmin, inTeam, useCase, type Asked } from '../use-case.js';
import { issueCredential, revokeCredentials, type WantedCredential } from './credentials.js';

/** Decides on a team, and forgets the address of each invitation that this closes. */
export async function decideOnTeam(
  { services: { commands, addresses }, asker, team }: Asked & { team: string },
  decision: (team: Team | undefined, asker: Asker) => TeamEvent[],
) {
  const { state, events } = await commands.execute(asker, teams, team, (it) => decision(it, asker));
  for (const { type, data } of events) {
    if (type === 'InvitationClosed') await addresses.erase(data.id);
  }
  return state;
}

export const createTeam = useCase(
  asPlatformAdmin,
  (asked, wanted: { slug: string; name: string; owner?: string | undefined }) => {
    const { access, actor } = asked.asker;
    const data = { ...wanted, owner: wanted.owner ?? actor };
    if (!isActivePerson(access, data.owner)) throw invalid('owner', 'is not an active person');
    return decideOnTeam({ ...asked, team: data.slug }, (team) => decide.createTeam(team, data));
  },
);

/** A use case that is one decision on a team. It gives the team as the decision left it. */
const teamDecision = <Input extends unknown[]>(
  permission: TeamPermission,
  decision: (team: Team | undefined, asker: Asker, ...input: Input) => TeamEvent[],
) =>
  useCase(inTeam(permission), (asked, ...input: Input) =>
    decideOnTeam(asked, (team, asker) => decision(team, asker, ...input)),
  );

export const changeTeam = teamDecision('manage_team', decide.changeTeam);
export const setArchived = teamDecision('manage_team', decide.setArchived);
export const setRole = teamDecision('manage_members', decide.setRole);
export const removeMember = teamDecision('manage_members', decide.removeMember);
export const leaveTeam = teamDecision('read', (team, asker) =>
  decide.removeMember(team, asker, asker.actor),
);

export const createServiceAccount = useCase(
  inTeam('manage_accounts'),
  async (asked, name: string) => {
    const account = { name, id: randomUUID() };
    await decideOnTeam(asked, (team, asker) => decide.createServiceAccount(team, asker, account));
    return account;
  },
);

export const deleteServiceAccount = useCase(
  inTeam('manage_accounts'),
  async (asked, id: string) => {
    await decideOnTeam(asked, (team, asker) => decide.deleteServiceAccount(team, asker, id));
    await revokeCredentials(asked.services, asked.asker, id);
  },
);

export const createAccountKey = useCase(
  inTeam('manage_accounts'),
  ({ services, asker, team }, id: string, wanted: WantedCredential) => {
    requireServiceAccount(asker.access.teams.get(team), id);
    const holder = { type: 'service_account', id, team } as const;
    return issueCredential(services, asker, { ...wanted, kind: 'key', holder });
  },
);
