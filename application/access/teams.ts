import { randomUUID } from 'node:crypto';
import { isActivePerson, type Asker } from '../../domain/access/access.js';
import * as decide from '../../domain/access/team-decisions.js';
import {
  requireServiceAccount,
  teams,
  type Team,
  type TeamEvent,
  type TeamRole,
  type TeamSettings,
} from '../../domain/access/team.js';
import { invalid } from '../../domain/refusal.js';
import { asPlatformAdmin, inTeam, useCase, type Asked } from '../use-case.js';
import {
  issueCredential,
  revokeCredentials,
  revokeKeysIssuedBy,
  type Parting,
  type WantedCredential,
} from './credentials.js';
import { waysInOfOwners } from './ways-in.js';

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

export const changeTeam = useCase(inTeam('manage_team'), (asked, wanted: Partial<TeamSettings>) =>
  decideOnTeam(asked, (team, asker) => decide.changeTeam(team, asker, wanted)),
);

export const setArchived = useCase(inTeam('manage_team'), (asked, archived: boolean) =>
  decideOnTeam(asked, (team, asker) => decide.setArchived(team, asker, archived)),
);

const waysWithout = ({ services, asker, team }: Asked & { team: string }, person: string) =>
  waysInOfOwners(services, asker.access, [team], person);

export const setRole = useCase(
  inTeam('manage_members'),
  async (asked, person: string, role: TeamRole) => {
    const ways = await waysWithout(asked, person);
    return decideOnTeam(asked, (team, asker) => decide.setRole(team, asker, ways, person, role));
  },
);

async function remove(asked: Asked & { team: string }, person: string) {
  const ways = await waysWithout(asked, person);
  await decideOnTeam(asked, (team, asker) => decide.removeMember(team, asker, ways, person));
}

export const removeMember = useCase(
  inTeam('manage_members'),
  async (asked, person: string, { revokeIssuedKeys }: Parting) => {
    await remove(asked, person);
    if (revokeIssuedKeys) await revokeKeysIssuedBy(asked, person, asked.team);
  },
);

export const leaveTeam = useCase(inTeam('read'), (asked) => remove(asked, asked.asker.actor));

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
