import { api, may, path, useApi, useItems, type Server } from '../api.js';
import { HistoryTab } from '../history/history.js';
import { Comparison } from '../history/moment.js';
import { ReleasesTab } from '../releases/releases-tab.js';
import { RejectServer } from '../review/server-decision.js';
import { Badge } from '../ui/badge.js';
import { ConfirmButton } from '../ui/dialog.js';
import { capabilityCount } from '../ui/format.js';
import { PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Tabs } from '../ui/tabs.js';
import { Text } from '../ui/text.js';
import { ReviewedAllowances } from './allowed.js';
import { ServerBadge } from './badges.js';
import { BlockButton, BlocksTab } from './blocks.js';
import { CapabilityList } from './capability-list.js';
import { HealthTab } from './health.js';
import { Overview } from './overview.js';
import { SERVERS_CRUMB } from './server-list.js';
import { SettingsTab } from './settings.js';
import { SignInTab } from './sign-in.js';
import { toneOf } from './trouble.js';

/** The moves between private and published that the caller may make. */
function PublishingActions({ server }: { server: Server }) {
  const { slug, name, status, digest, listed, enabled, readAt } = server;
  const publishes = may(server, 'publish_servers');
  const isOut = status === 'published' || status === 'pending';
  const bySelf = server.publishingPolicy === 'self_publish';
  const capabilities = capabilityCount(listed);
  return (
    <>
      <BlockButton server={server} />
      <RejectServer server={server} when="published" />
      {publishes && status !== 'private' && (
        <ConfirmButton
          label="Withdraw"
          title={`Make ${name} private?`}
          action={() => api.post('/servers/{slug}/withdraw', { slug })}
          success="It is private again"
        >
          It leaves the catalog at once, and only its team’s own gateways go on serving it
          {server.ownServers === 'approved' ? ', as far as it is approved.' : '.'}
        </ConfirmButton>
      )}
      {publishes && !isOut && (
        <ConfirmButton
          // A refresh closes the dialog, so that it never approves what it did not name.
          key={digest}
          wide={bySelf}
          label="Publish"
          title={`Publish ${name}?`}
          variant="primary"
          disabled={!enabled || readAt === undefined}
          action={() => api.post('/servers/{slug}/publish', { slug, body: { digest } })}
          success={bySelf ? 'Published' : 'Sent for review'}
        >
          {bySelf
            ? `Your team publishes by itself, so this approves its ${capabilities}. Read them first: a model takes them as instructions.`
            : `A platform admin reviews its ${capabilities} before other teams see them.`}
          <ReviewedAllowances server={server} />
          {bySelf && <Comparison server={server} from={-1} to={server.revision} />}
        </ConfirmButton>
      )}
    </>
  );
}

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
    {
      at: '/releases',
      label: 'Releases',
      count: server.waitingReleases.length,
      page: <ReleasesTab server={server} />,
    },
    {
      at: '/blocks',
      label: 'Blocks',
      count: server.blocks.length,
      tone: 'bad' as const,
      page: <BlocksTab server={server} />,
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
      {server.trouble && <Badge tone={toneOf(server.trouble)}>{server.trouble.label}</Badge>}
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
