import { may, path, useApi, useItems, type Server } from '../api.js';
import { HistoryTab } from '../history/history.js';
import { Badge } from '../ui/badge.js';
import { PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Text } from '../ui/text.js';
import { ServerBadge } from './badges.js';
import { CapabilityList } from './capability-list.js';
import { HealthTab } from './health.js';
import { Overview } from './overview.js';
import { PublishingActions } from './publishing.js';
import { SERVERS_CRUMB } from './server-list.js';
import { SettingsTab } from './settings.js';
import { SignInTab } from './sign-in.js';

function CapabilitiesTab({ server: { slug, readAt } }: { server: Server }) {
  const listed = useItems('/servers/{slug}/capabilities', { slug });
  const empty = <Empty title={readAt ? 'It lists nothing' : 'It has not been read yet'} />;
  return (
    <Loaded query={listed}>
      {(items) => <CapabilityList slug={slug} capabilities={items} empty={empty} />}
    </Loaded>
  );
}

function Sections({ server }: { server: Server }) {
  const tabs = [
    { label: 'Overview', page: <Overview server={server} /> },
    {
      at: '/capabilities',
      label: 'Capabilities',
      count: server.listed,
      page: <CapabilitiesTab server={server} />,
    },
    { at: '/history', label: 'History', page: <HistoryTab server={server} /> },
    { at: '/health', label: 'Health', page: <HealthTab server={server} /> },
    { at: '/sign-in', label: 'Sign-in', page: <SignInTab server={server} /> },
    may(server, 'edit_servers') && {
      at: '/settings',
      label: 'Settings',
      page: <SettingsTab server={server} />,
    },
  ];
  const badges = (
    <>
      <ServerBadge status={server.status} />
      {!server.enabled && <Badge>Disabled</Badge>}
    </>
  );
  return (
    <>
      <PageHeader
        title={server.name}
        crumbs={SERVERS_CRUMB}
        badges={badges}
        actions={<PublishingActions server={server} />}
      >
        <Text mono>{server.url}</Text>
      </PageHeader>
      <Tabs base={path`/servers/${server.slug}`} label="This server" tabs={tabs} />
    </>
  );
}

export function ServerPage({ slug }: { slug: string }) {
  const server = useApi('/servers/{slug}', { slug });
  return <Loaded query={server}>{(found) => <Sections key={found.id} server={found} />}</Loaded>;
}
