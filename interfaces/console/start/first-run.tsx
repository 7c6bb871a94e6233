import { Check } from 'lucide-react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { slugOf } from '../../../domain/slug.js';
import {
  api,
  mayOnPlatform,
  path,
  teamsWhere,
  useItems,
  useMe,
  type Credential,
  type Gateway,
  type Server,
  type Team,
} from '../api.js';
import { ReviewedAllowances } from '../servers/allowed.js';
import { AddForm } from '../servers/form/server-fields.js';
import { ServerTrouble } from '../servers/notices.js';
import { ActionButton } from '../ui/button.js';
import { ClientSetup } from '../ui/client-setup.js';
import { ConfirmButton } from '../ui/dialog.js';
import { NameAndSlug, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, PageHeader } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text, TextIn } from '../ui/text.js';
import './first-run.css';

type Named = Record<'name' | 'slug', string>;

interface NameFormProps {
  readonly what: 'Team' | 'Gateway';
  readonly name: string;
  readonly create: (named: Named) => Promise<unknown>;
}

function NameForm({ what, name, create }: NameFormProps) {
  const form = useForm({ initial: { name, slug: slugOf(name) }, submit: create });
  return (
    <Card>
      <Form form={form} submitLabel={`Create ${what.toLowerCase()}`}>
        <NameAndSlug
          label={`${what} name`}
          form={form}
          hint="Used in addresses. It never changes."
        />
      </Form>
    </Card>
  );
}

const TeamStep = () => (
  <NameForm what="Team" name="Platform" create={(named) => api.post('/teams', { body: named })} />
);

/** A server that could not be read, as one with a mistyped URL, and what to do about it. */
function UnreadServer({ server }: { server: Server }) {
  const { slug, name, url, trouble } = server;
  const remove = (
    <ConfirmButton
      variant="danger"
      label="Delete"
      title={`Delete ${name}?`}
      action={() => api.delete('/servers/{slug}', { slug })}
    >
      It has never been read, so nothing of it is served.
    </ConfirmButton>
  );
  return (
    <Card
      title={
        <Link href={path`/servers/${slug}`}>
          <Text>{name}</Text>
        </Link>
      }
      description={<Text mono>{url}</Text>}
      actions={remove}
    >
      {trouble ? <ServerTrouble server={server} /> : <p>It has not been read yet.</p>}
    </Card>
  );
}

function ServerStep({ team, unread }: { team: string; unread: readonly Server[] }) {
  return (
    <>
      {unread.map((server) => (
        <UnreadServer key={server.id} server={server} />
      ))}
      {unread.length > 0 && <p className="muted">Or add another server:</p>}
      <AddForm team={team} />
    </>
  );
}

function ApprovalStep({ server }: { server: Server }) {
  const { slug, listed, digest } = server;
  const bySelf = server.publishingPolicy === 'self_publish';
  return (
    <Card>
      <ServerTrouble server={server} />
      {bySelf && <ReviewedAllowances server={server} />}
      <div className="row">
        <p className="row-text">
          <span>
            It lists{' '}
            <Link href={path`/servers/${slug}/capabilities`}>{capabilityCount(listed)}</Link>.
          </span>
        </p>
        <ActionButton
          variant="primary"
          action={() => api.post('/servers/{slug}/publish', { slug, body: { digest } })}
          onDone={({ status }) =>
            status === 'pending' && navigate(path`/review/${slug}?then=start`)
          }
        >
          {bySelf ? 'Approve and publish' : 'Publish and review'}
        </ActionButton>
      </div>
    </Card>
  );
}

function GatewayStep({ server: { slug, team } }: { server: Server }) {
  const create = (named: Named) =>
    api.post('/gateways', {
      body: { ...named, portable: true, servers: [{ slug }], grants: [{ team }] },
    });
  return <NameForm what="Gateway" name="Agents" create={create} />;
}

function ClientStep({ gateway }: { gateway: Gateway }) {
  const form = useForm({
    initial: { name: 'My first client' },
    submit: (body) => api.post('/keys', { body }),
  });
  return (
    <Card>
      {form.result ? (
        <>
          <Notice tone="good" title="Your gateway is ready">
            Copy the configuration now: the key in it is never shown again.
          </Notice>
          <ClientSetup gateway={gateway} gatewayKey={form.result.key} />
          <p className="muted">
            Its calls will show on{' '}
            <Link href={path`/gateways/${gateway.slug}`}>the gateway’s page</Link>. If the server
            changes a definition, that one is withheld until you <Link href="/review">review</Link>{' '}
            it.
          </p>
        </>
      ) : (
        <Form form={form} submitLabel="Create key">
          <TextField
            {...form.field('name')}
            label="Key name"
            hint="A gateway key works only on gateways, so an agent can never approve its own tools."
          />
        </Form>
      )}
    </Card>
  );
}

/** Each step is done when what it makes exists, so the guide can be left and taken up again. */
function stepsOf(
  teams: readonly Team[],
  servers: readonly Server[],
  gateways: readonly Gateway[],
  keys: readonly Credential[],
) {
  const own = servers.filter((each) => teams.some(({ slug }) => slug === each.team));
  const gatewayOf = ({ id }: Server) =>
    gateways.find((each) => each.mayUse && each.servers.some(({ serverId }) => serverId === id));
  // The guide follows the server that has come furthest, and one that works before one that fails.
  const read = own
    .filter(({ readAt, enabled }) => readAt && enabled)
    .sort((a, b) => Number(!!a.trouble) - Number(!!b.trouble));
  const approved = read.filter(({ status }) => status === 'published');
  const published = approved.find(gatewayOf) ?? approved[0];
  const server =
    published ??
    read.find(({ status }) => status === 'pending') ??
    read.find(({ status }) => status === 'private') ??
    read[0];
  const key = keys.find(({ status }) => status === 'active');
  const gateway = published && gatewayOf(published);
  const team = teams.find(({ slug }) => slug === server?.team) ?? teams[0];
  return [
    {
      title: 'Create a team',
      about: 'A team owns servers. You will be its owner.',
      done: team?.name,
      body: <TeamStep />,
    },
    {
      title: 'Add a server',
      about: 'Any remote MCP server. Each definition that it lists is read and fingerprinted.',
      done: server?.name,
      body: team && <ServerStep team={team.slug} unread={own.filter(({ readAt }) => !readAt)} />,
    },
    {
      title: 'Approve what it lists',
      about: 'A model takes definitions as instructions, so somebody reads them first.',
      done: published && `Published, with ${capabilityCount(published.listed)}`,
      body: server && <ApprovalStep server={server} />,
    },
    {
      title: 'Create a gateway',
      about: 'One address for agents, which serves approved definitions and no others.',
      done: gateway?.url,
      body: published && <GatewayStep server={published} />,
    },
    {
      title: 'Connect a client',
      about: 'A key, and the configuration to paste into Claude, VS Code or Cursor.',
      done: gateway && key && `You have the key “${key.name}”.`,
      body: gateway && <ClientStep gateway={gateway} />,
    },
  ];
}

function Steps({ steps }: { steps: ReturnType<typeof stepsOf> }) {
  const next = steps.findIndex(({ done }) => done === undefined);
  // The last step stays open when it is done, since it shows its key only once.
  const current = next < 0 ? steps.length - 1 : next;
  return (
    <ol className="steps plain-list">
      {steps.map(({ title, about, done, body }, index) => (
        <li key={title} aria-current={index === next ? 'step' : undefined}>
          <span className="emblem step-mark" data-tone={done ? 'good' : 'neutral'}>
            {done ? <Check role="img" aria-label="Done" /> : index + 1}
          </span>
          <div className="stack">
            <div>
              <h2>{title}</h2>
              <TextIn as="p" className="muted" text={done ?? about} />
            </div>
            {index === current && body}
          </div>
        </li>
      ))}
    </ol>
  );
}

/** The offer stands only while no team has a gateway, since it then takes nothing from anybody. */
function StrictOffer({ gateways }: { gateways: readonly Gateway[] }) {
  const me = useMe();
  if (!mayOnPlatform(me, 'manage_platform') || gateways.some(({ team }) => team)) return null;
  if (me.ownServers === 'approved')
    return <Notice tone="good" title="Every gateway serves only what is approved" />;
  const turnOn = (
    <ActionButton action={() => api.patch('/settings', { body: { ownServers: 'approved' } })}>
      Require approval everywhere
    </ActionButton>
  );
  return (
    <Notice title="A team’s own gateways serve its own servers without review" actions={turnOn}>
      That suits development. To have no exception, hold them to approvals too. You can change this
      later, under Policies.
    </Notice>
  );
}

export default function FirstRun() {
  const servers = useItems('/servers');
  const gateways = useItems('/gateways');
  const keys = useItems('/keys').data ?? [];
  const teams = teamsWhere(useMe(), 'publish_servers');
  return (
    <div className="stack narrow first-run">
      <PageHeader title="Get started">From nothing to a working gateway, in five steps.</PageHeader>
      <Loaded query={servers}>
        {(registered) => (
          <Loaded query={gateways}>
            {(made) => (
              <>
                <Steps steps={stepsOf(teams, registered, made, keys)} />
                <StrictOffer gateways={made} />
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </div>
  );
}
