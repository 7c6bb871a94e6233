import { ShieldCheck, Users } from 'lucide-react';
import { mayOnPlatform, teamsWhere, useMe, type Me } from '../api.js';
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

const OF_OWN_SERVERS = {
  as_read: 'as last read, without review',
  approved: 'as far as they are approved',
};

export const ownerHint = (team: string | undefined, { ownServers }: Me) =>
  team
    ? `Serves the team’s members and service accounts: the catalog, and the team’s own servers ${OF_OWN_SERVERS[ownServers]}.`
    : 'Serves only what is approved, to the teams and people that it is granted to.';

export const OwnServerBadge = () => (
  <Badge title={`Served ${OF_OWN_SERVERS[useMe().ownServers]}`}>Team’s own</Badge>
);
