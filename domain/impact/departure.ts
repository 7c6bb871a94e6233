// What suspending, erasing, demoting or removing a person would and would not stop.
import {
  accessWith,
  accountKeysIssuedBy,
  credentialsOf,
  teamsOf,
  type Access,
  type Asker,
} from '../access/access.js';
import { isUsable, type CredentialKind } from '../access/credential.js';
import { anyCanGetIn, otherOwners, type WaysIn } from '../access/getting-in.js';
import { invitationStatus } from '../access/invitation-status.js';
import { isActiveAdmin, mayInTeam, mayInTeamNamed, mayOnPlatform } from '../access/permissions.js';
import { platform } from '../access/platform.js';
import { openInvitations, teams, type Team } from '../access/team.js';
import { mayRead } from '../oauth/reader.js';
import {
  bySlug,
  continues,
  credentialItem,
  invitationItem,
  stops,
  warning,
  webhookItem,
  type Holdings,
} from './effects.js';
import { reviewerWarnings } from './reviewers.js';

export const DEPARTURES = ['suspend', 'erase', 'demote'] as const;
export type Departure = (typeof DEPARTURES)[number];

/** `ways` covers the other admins, and the other owners of the person's teams. */
export interface Leaver extends Holdings {
  readonly person: string;
  readonly ways: WaysIn;
}

const ownerless = (after: Access, { person, ways }: Leaver, among: readonly Team[]) =>
  warning(
    'teams_without_owner',
    'No other owner of these teams can get in. Appoint one, or help one to sign in.',
    among
      .filter((team) => !team.archived && team.owners.has(person))
      .filter((team) => !anyCanGetIn(after, ways, otherOwners(team, person)))
      .map(bySlug),
  );

const unread = (before: Access, after: Access, { person, servers }: Leaver) =>
  stops(
    'read_servers',
    'These servers are read through their connection. Until an editor authorizes again, no change ' +
      'to them is noticed, and gateways serve what was last read.',
    servers
      .filter((server) => server.auth.mode === 'oauth' && server.reader?.person === person)
      .filter((server) => mayRead(before, person, server) && !mayRead(after, person, server))
      .map(bySlug),
  );

function lapsing(before: Access, after: Access, now: number, among: Iterable<Team>) {
  const items = [...among].flatMap((team) =>
    openInvitations(team, now)
      .filter((each) => invitationStatus(before, team, each) !== 'lapsed')
      .filter(
        (each) => invitationStatus(after, after.teams.get(team.slug) ?? team, each) === 'lapsed',
      )
      .map((each) => invitationItem(team, each)),
  );
  return stops('sent_invitations', 'The invitations that they sent lapse.', items);
}

/** What the person may have taken along: in all teams, or in `only` one. */
function knownSecrets(access: Access, { person, ways, webhooks }: Leaver, only?: string) {
  const isMeant = ({ team }: { team?: string | undefined }) => (only ?? team) === team;
  const managed = webhooks.filter(({ team }) =>
    team === undefined
      ? mayOnPlatform(access, person, 'manage_platform')
      : mayInTeamNamed(access, person, team, 'manage_webhooks'),
  );
  return [
    ...continues(
      'issued_keys',
      'Keys that they issued to service accounts keep working, and they may have copies.',
      accountKeysIssuedBy(access, person, ways.now)
        .filter(isMeant)
        .map((key) => credentialItem(access, key)),
    ),
    ...continues(
      'webhooks',
      'Webhooks that they could manage keep sending, whoever runs the receivers.',
      managed.filter((each) => each.enabled && isMeant(each)).map(webhookItem),
    ),
  ];
}

const THEIR_WORK = continues(
  'work',
  'The servers and gateways that they set up stay, with any header keys that they entered, and so ' +
    'do their approvals.',
);

function asAdmin(before: Access, after: Access, { person, ways, servers }: Leaver) {
  if (!isActiveAdmin(before, person)) return [];
  const others = [...after.platform.admins.keys()];
  const isByBrowserOnly =
    !ways.hasProvider &&
    anyCanGetIn(after, ways, others) &&
    !anyCanGetIn(after, { ...ways, admitted: new Set() }, others);
  const browserOnly = warning(
    'admins_without_token',
    'No other platform admin has a management token. Once their browser sessions end, only ' +
      'whoever runs the host can let them in.',
  );
  return [
    ...(isByBrowserOnly ? browserOnly : []),
    ...reviewerWarnings(after, servers),
    ...stops(
      'admin_links',
      'Unused sign-in links and enrolment codes that they made stop working.',
    ),
  ];
}

const NOUNS = {
  token: 'management tokens',
  key: 'gateway keys',
  client_grant: 'signed-in clients',
};

/** `connected` are the ids of the servers that the person has a connection to. */
function shuttingOut(access: Access, leaver: Leaver, connected: string[], isForGood: boolean) {
  const { person, ways, servers } = leaver;
  const own = Object.entries(NOUNS).flatMap(([kind, noun]) =>
    stops(
      `own_${kind}s`,
      `Their ${noun} ${isForGood ? 'are revoked' : 'stop until they are reinstated'}.`,
      credentialsOf(access, person, kind as CredentialKind)
        .filter((each) => isUsable(each, ways.now))
        .map((each) => credentialItem(access, each)),
    ),
  );
  const connections = servers.filter(({ id }) => connected.includes(id)).map(bySlug);
  const memberships = teamsOf(access, { type: 'user', id: person }).map(bySlug);
  const grants = [...access.gateways.by('grantee').inGroup(person)].map(bySlug);
  const sessions = stops('sessions', 'Their browser sessions and sign-in links end for good.');
  if (!isForGood) {
    return [
      ...sessions,
      ...own,
      ...continues('connections', 'Their connections to servers are kept, unused.', connections),
      ...continues('roles', 'They keep their roles and grants, but cannot use them.'),
    ];
  }
  const atProvider = continues(
    'provider_account',
    'Their account at the identity provider stays. If a group or open sign-up admits it, they can ' +
      'come back as a new person.',
  );
  return [
    ...stops(
      'profile',
      'Their name and address are deleted, with any platform role and the invitations to them. ' +
        'This cannot be undone.',
    ),
    ...sessions,
    ...own,
    ...stops('memberships', 'They leave their teams.', memberships),
    ...stops('grants', 'They lose the gateways that are granted to them.', grants),
    ...stops('connections', 'Their connections to servers are deleted.', connections),
    ...(ways.hasProvider ? atProvider : []),
    ...continues('audit', 'The audit log keeps what they did, under “Erased person”.'),
  ];
}

export function departureEffects(
  access: Access,
  leaver: Leaver,
  departure: Departure,
  connected: string[],
) {
  const { person, ways } = leaver;
  const isDemotion = departure === 'demote';
  const event = isDemotion
    ? ({ type: 'PlatformRoleChanged', data: { person, role: null } } as const)
    : ({ type: 'PersonSuspended', data: { person } } as const);
  const after = { ...access, platform: platform.fold(access.platform, [event]) };
  const theirs = teamsOf(access, { type: 'user', id: person });
  const invitedTo = access.platform.admins.has(person) ? access.teams.values() : theirs;
  const ofRoles = [
    ...asAdmin(access, after, leaver),
    ...lapsing(access, after, ways.now, invitedTo),
  ];
  if (isDemotion) {
    return [...ofRoles, ...continues('roles', 'They keep their teams, credentials and sessions.')];
  }
  return [
    ...ownerless(after, leaver, theirs),
    ...knownSecrets(access, leaver),
    ...shuttingOut(access, leaver, connected, departure === 'erase'),
    ...ofRoles,
    ...unread(access, after, leaver),
    ...THEIR_WORK,
  ];
}

/** Of a member's removal from `team`, the effects that the asker may know of. */
export function removalEffects({ access, actor }: Asker, leaver: Leaver, team: Team) {
  const { person, ways } = leaver;
  const left = teams.fold(team, [{ type: 'MemberRemoved', data: { person } }]) ?? team;
  const after = accessWith(access, left);
  const forAdmins = [
    ...lapsing(access, after, ways.now, [team]),
    ...knownSecrets(access, leaver, team.slug),
  ];
  const byGroup = continues(
    'provider_groups',
    'If a group at the identity provider gives this team, their next sign-in adds them again.',
  );
  return [
    ...ownerless(after, leaver, [team]),
    ...stops('membership', 'The membership ends at once.'),
    ...stops(
      'team_gateways',
      'So does the use of the team’s gateways.',
      [...access.gateways.by('team').inGroup(team.slug)].map(bySlug),
    ),
    ...stops(
      'granted_gateways',
      'So does that of the platform gateways granted to the team, unless another grant gives it.',
      [...access.gateways.by('grantee').inGroup(team.slug)].map(bySlug),
    ),
    ...unread(access, after, leaver),
    ...(mayInTeam(access, actor, team, 'read_accounts') ? forAdmins : []),
    ...(ways.hasProvider ? byGroup : []),
    ...THEIR_WORK,
  ];
}
