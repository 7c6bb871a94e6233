import { ShieldCheck, Users } from 'lucide-react';
import { mayOnPlatform, teamsWhere, type Me } from '../api.js';
import { Badge } from '../ui/badge.js';
import { namedOption } from '../ui/options.js';

/** For whom the caller may create a gateway: `''` for the platform, or a team's slug. */
export const ownersFor = (me: Me) => [
  ...(mayOnPlatform(me, 'manage_platform') ? [{ value: '', label: 'The platform' }] : []),
  ...teamsWhere(me, 'manage_gateways').map(namedOption),
];

export const OwnerBadge = ({ team, teamArchived }: { team?: string; teamArchived?: boolean }) =>
  team ? (
    <Badge icon={Users} tone={teamArchived ? 'warn' : 'neutral'}>
      {team}
      {teamArchived && ' (archived)'}
    </Badge>
  ) : (
    <Badge icon={ShieldCheck} tone="info">
      Platform
    </Badge>
  );

export const ownerHint = (team: string | undefined) =>
  team
    ? 'Serves the team’s members and service accounts: the catalog, and the team’s own servers as last read, without review.'
    : 'Serves only what is approved, to the teams and people that it is granted to.';
