import { Link, useLocation } from 'wouter';
import { slugOf } from '../../../domain/slug.js';
import { api, path, type Gateway, type Server } from '../api.js';
import { FailingNotice, LapseNotice } from '../servers/notices.js';
import { ActionButton } from '../ui/button.js';
import { ClientSetup } from '../ui/client-setup.js';
import { NameAndSlug, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capabilityCount } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card } from '../ui/page.js';

interface Named {
  readonly name: string;
  readonly slug: string;
}

interface NameFormProps {
  readonly what: 'Team' | 'Gateway';
  readonly name: string;
  readonly create: (named: Named) => Promise<unknown>;
}

function NameForm({ what, name, create }: NameFormProps) {
  const form = useForm({
    initial: { name, slug: slugOf(name) },
    submit: create,
  });
  return (
    <Card>
      <Form form={form} submitLabel={`Create ${what.toLowerCase()}`}>
        <NameAndSlug
          label={`${what} name`}
          name={form.field('name')}
          slug={form.field('slug')}
          hint="Used in addresses. It never changes."
        />
      </Form>
    </Card>
  );
}

export const TeamStep = () => (
  <NameForm what="Team" name="Platform" create={(named) => api.post('/teams', { body: named })} />
);

export function ApprovalStep({ server }: { server: Server }) {
  const { slug, listed, readAt, digest } = server;
  const [, navigate] = useLocation();
  const bySelf = server.publishingPolicy === 'self_publish';
  return (
    <Card>
      <LapseNotice server={server} />
      <FailingNotice server={server} />
      {readAt === undefined ? (
        <p>
          It has not been read yet. <Link href={path`/servers/${slug}`}>Open the server</Link> to
          mend its settings or refresh it, and come back here.
        </p>
      ) : (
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
      )}
    </Card>
  );
}

export function GatewayStep({ server: { slug, team } }: { server: Server }) {
  const create = (named: Named) =>
    api.post('/gateways', { body: { ...named, servers: [{ slug }], grants: [{ team }] } });
  return <NameForm what="Gateway" name="Agents" create={create} />;
}

export function ClientStep({ gateway }: { gateway: Gateway }) {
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
