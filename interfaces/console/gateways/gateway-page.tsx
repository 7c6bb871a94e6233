import { useRoute } from 'wouter';
import { hasStatus, path } from '../api/client.js';
import { may, mayOnPlatform, useMe } from '../api/me.js';
import { useApi } from '../api/queries.js';
import type { Team, TeamPermission } from '../api/types.js';
import { CallList } from '../calls/call-list.js';
import { Usage } from '../calls/usage.js';
import { Badge } from '../ui/badge.js';
import { PageHeader } from '../ui/page.js';
import { Loaded, Loading } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Text } from '../ui/text.js';
import { Connect } from './connect.js';
import { GatewaySettings } from './gateway-settings.js';
import { OwnerBadge, ownerHint } from './owner.js';
import { Overview } from './overview.js';
import { Past } from './past.js';
import type { GatewayDetail } from './types.js';

const CRUMBS = [{ href: '/gateways', label: 'Gateways' }];

function Sections({ gateway }: { gateway: GatewayDetail }) {
  const me = useMe();
  const { slug, team, mayUse, mayManage } = gateway;
  const owner = useApi<Team>(path`/teams/${team ?? ''}`, {}, { enabled: team !== undefined });
  const mayRead = (permission: TeamPermission) =>
    owner.data ? may(owner.data, permission) : mayOnPlatform(me, 'read_platform');
  const [calls, past] = [mayRead('read_calls'), mayRead('read_audit')];
  const base = path`/gateways/${slug}`;
  return (
    <>
      <PageHeader title={gateway.name} crumbs={CRUMBS} badges={<OwnerBadge team={team} />}>
        <Text lines>{gateway.description || ownerHint(team)}</Text>
      </PageHeader>
      <Tabs
        label="Gateway"
        tabs={[
          { href: base, label: 'Overview', page: <Overview gateway={gateway} /> },
          mayUse && {
            href: `${base}/connect`,
            label: 'Connect',
            page: <Connect gateway={gateway} />,
          },
          calls && { href: `${base}/usage`, label: 'Usage', page: <Usage gateway={slug} /> },
          calls && { href: `${base}/calls`, label: 'Calls', page: <CallList gateway={slug} /> },
          past && { href: `${base}/past`, label: 'In the past', page: <Past slug={slug} /> },
          mayManage && {
            href: `${base}/settings`,
            label: 'Settings',
            page: <GatewaySettings gateway={gateway} />,
          },
        ]}
        otherwise={owner.isLoading ? <Loading /> : undefined}
      />
    </>
  );
}

export function GatewayPage({ slug }: { slug: string }) {
  const gateway = useApi<GatewayDetail>(path`/gateways/${slug}`);
  const [inThePast] = useRoute('/gateways/:slug/past');
  // The log remembers a gateway that has been deleted.
  if (inThePast && hasStatus(gateway.error, 404)) {
    return (
      <>
        <PageHeader title={slug} crumbs={CRUMBS} badges={<Badge>Not in service</Badge>} />
        <Past slug={slug} />
      </>
    );
  }
  return <Loaded query={gateway}>{(found) => <Sections gateway={found} />}</Loaded>;
}
