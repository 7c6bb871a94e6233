import { Route, Switch } from 'wouter';
import { path } from '../api/client.js';
import { may } from '../api/me.js';
import { useApi, useItems } from '../api/queries.js';
import type { Capability, Server } from '../api/types.js';
import { HistoryTab } from '../history/history.js';
import { Badge } from '../ui/badge.js';
import { PageHeader, Tabs } from '../ui/page.js';
import { Empty, Loaded, NotFound } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ServerBadge } from './badges.js';
import { CapabilityList } from './capability-list.js';
import { SERVERS_CRUMB } from './crumbs.js';
import { HealthTab } from './health.js';
import { Overview } from './overview.js';
import { PublishingActions } from './publishing.js';
import { SettingsTab } from './settings.js';
import { SignInTab } from './sign-in.js';

function CapabilitiesTab({ server: { slug, readAt } }: { server: Server }) {
  const listed = useItems<Capability>(path`/servers/${slug}/capabilities`);
  const empty = <Empty title={readAt ? 'It lists nothing' : 'It has not been read yet'} />;
  return (
    <Loaded query={listed}>
      {(items) => <CapabilityList slug={slug} capabilities={items} empty={empty} />}
    </Loaded>
  );
}

function Sections({ server }: { server: Server }) {
  const base = path`/servers/${server.slug}`;
  const tabs = [
    { href: base, label: 'Overview', Tab: Overview },
    {
      href: `${base}/capabilities`,
      label: 'Capabilities',
      count: server.listed,
      Tab: CapabilitiesTab,
    },
    { href: `${base}/history`, label: 'History', Tab: HistoryTab },
    { href: `${base}/health`, label: 'Health', Tab: HealthTab },
    { href: `${base}/sign-in`, label: 'Sign-in', Tab: SignInTab },
    ...(may(server, 'edit_servers')
      ? [{ href: `${base}/settings`, label: 'Settings', Tab: SettingsTab }]
      : []),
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
      <Tabs label="This server" tabs={tabs} />
      <Switch>
        {tabs.map(({ href, Tab }) => (
          <Route key={href} path={href}>
            <Tab key={server.id} server={server} />
          </Route>
        ))}
        <NotFound />
      </Switch>
    </>
  );
}

export function ServerPage({ slug }: { slug: string }) {
  const server = useApi<Server>(path`/servers/${slug}`);
  return <Loaded query={server}>{(found) => <Sections server={found} />}</Loaded>;
}
