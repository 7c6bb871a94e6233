import { Link, useRoute } from 'wouter';
import {
  hasStatus,
  may,
  mayOnPlatform,
  path,
  useApi,
  useMe,
  type Gateway,
  type GatewayDetail,
  type TeamPermission,
} from '../api.js';
import { CallList } from '../calls/call-list.js';
import { Usage } from '../calls/usage.js';
import { NewCredential } from '../me/credentials.js';
import { Badge } from '../ui/badge.js';
import { ClientSetup } from '../ui/client-setup.js';
import { Card, PageHeader } from '../ui/page.js';
import { Loaded, Loading } from '../ui/states.js';
import { checked } from '../ui/moments.js';
import { Tabs } from '../ui/tabs.js';
import { Text } from '../ui/text.js';
import { GatewaySettings } from './gateway-forms.js';
import { Overview } from './overview.js';
import { OwnerBadge, ownerHint } from './owner.js';
import { Past } from './past.js';

const CRUMBS = [{ href: '/gateways', label: 'Gateways' }];

const Connect = ({ gateway }: { gateway: Gateway }) => (
  <div className="narrow">
    <Card
      title="Connect a client"
      actions={
        <NewCredential kind="key">
          {(key) => <ClientSetup gateway={gateway} gatewayKey={key} />}
        </NewCredential>
      }
    >
      <ClientSetup gateway={gateway} />
      <p className="muted">
        A client that <Link href="/me/clients">signs in</Link> can use this gateway alone. A{' '}
        <Link href="/me">key</Link> works on every gateway that you may use. For an unattended
        agent, use the key of a team’s service account.
      </p>
    </Card>
  </div>
);

function Sections({ gateway }: { gateway: GatewayDetail }) {
  const me = useMe();
  const { slug, team, mayUse, mayManage } = gateway;
  const owner = useApi('/teams/{team}', { team: team ?? '' }, { enabled: team !== undefined });
  const mayRead = (permission: TeamPermission) =>
    owner.data ? may(owner.data, permission) : mayOnPlatform(me, 'read_platform');
  const [calls, past] = [mayRead('read_calls'), mayRead('read_audit')];
  return (
    <>
      <PageHeader title={gateway.name} crumbs={CRUMBS} badges={<OwnerBadge team={team} />}>
        <Text lines>{gateway.description || ownerHint(team)}</Text>
      </PageHeader>
      <Tabs
        base={path`/gateways/${slug}`}
        label="Gateway"
        tabs={[
          { label: 'Overview', page: <Overview gateway={gateway} /> },
          mayUse && { at: '/connect', label: 'Connect', page: <Connect gateway={gateway} /> },
          calls && { at: '/usage', label: 'Usage', page: <Usage gateway={slug} /> },
          calls && { at: '/calls', label: 'Calls', page: checked(<CallList gateway={slug} />) },
          past && { at: '/past', label: 'In the past', page: checked(<Past slug={slug} />) },
          mayManage && {
            at: '/settings',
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
  const gateway = useApi('/gateways/{slug}', { slug });
  const [inThePast] = useRoute('/gateways/:slug/past');
  // The log remembers a gateway that has been deleted.
  if (inThePast && hasStatus(gateway.error, 404)) {
    return (
      <>
        <PageHeader title={slug} crumbs={CRUMBS} badges={<Badge>Not in service</Badge>} />
        {checked(<Past slug={slug} />)}
      </>
    );
  }
  return <Loaded query={gateway}>{(found) => <Sections gateway={found} />}</Loaded>;
}
