import { SEAL_ACTION } from '../../../domain/calls/call-record.js';
import { may, mayOnPlatform, useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Person, Server, Team } from '../api/types.js';
import { SYSTEM } from '../ui/actor.js';
import { AppliedFilters, Filter, PeriodFilter } from '../ui/filters.js';
import { optionsOf, slugOption } from '../ui/options.js';
import { useParams } from '../ui/params.js';

const FAMILIES = {
  'capability.approve': 'Approvals of changes',
  'server.approve': 'Approvals of servers',
  'capability.*': 'Capabilities',
  'server.*': 'Servers',
  'gateway.*': 'Gateways',
  'team.*': 'Teams',
  'member.*': 'Members',
  'invitation.*': 'Invitations',
  'person.*': 'People and sign-ins',
  'service_account.*': 'Service accounts',
  'key.*': 'Gateway keys',
  'token.*': 'Management tokens',
  'client_grant.*': 'Signed-in clients',
  'connection.*': 'Connections',
  'provider.*': 'Providers',
  'webhook.*': 'Webhooks',
  'platform.*': 'Platform settings',
  [SEAL_ACTION]: 'Seals of calls',
};

export const useEntryFilters = () =>
  useParams('action', 'team', 'server', 'actor', 'from', 'to', 'target', 'requestId');

export type EntryFilters = ReturnType<typeof useEntryFilters>[0];

/** Under traffic a seal comes every minute, so seals are listed only when asked for. */
export const listedBy = (filters: EntryFilters) => ({
  ...filters,
  except: filters.action || filters.target || filters.requestId ? undefined : SEAL_ACTION,
});

export const useAuditedTeams = () =>
  useItems<Team>('/teams').data?.filter((team) => may(team, 'read_audit')) ?? [];

export function EntryFilterBar() {
  const [{ target, requestId, ...filters }, set] = useEntryFilters();
  const enabled = mayOnPlatform(useMe(), 'read_platform');
  const people = useItems<Person>('/people', {}, { enabled }).data ?? [];
  const servers = useItems<Server>('/servers').data ?? [];
  const teams = useAuditedTeams();
  const bound = (name: keyof typeof filters) => ({
    value: filters[name],
    onChange: (value: string) => set({ [name]: value }),
  });
  const actors = [SYSTEM, ...people];
  return (
    <div className="row">
      <Filter label="Action" all="Any action" options={optionsOf(FAMILIES)} {...bound('action')} />
      <Filter label="Team" all="All teams" options={teams.map(slugOption)} {...bound('team')} />
      <Filter
        label="Server"
        all="All servers"
        options={servers.map(slugOption)}
        {...bound('server')}
      />
      <Filter
        label="Actor"
        all="Anybody"
        options={actors.map(({ id, name }) => ({ value: id, label: name }))}
        {...bound('actor')}
      />
      <PeriodFilter from={filters.from} to={filters.to} onChange={set} />
      <AppliedFilters values={{ target, requestId }} onChange={set} />
    </div>
  );
}
