import { Plug, Plus } from 'lucide-react';
import { api, useItems, usePages, type Connection } from '../api.js';
import { Scopes } from '../servers/connection-facts.js';
import { Badge, Status } from '../ui/badge.js';
import { ActionButton } from '../ui/button.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { SelectField } from '../ui/fields.js';
import { fieldError, Form, useForm } from '../ui/form.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { RowTitle, Time } from '../ui/text.js';

async function connect(server: string) {
  const { url } = await api.post('/consent-links', { body: { server } });
  location.assign(url);
}

function ConnectForm() {
  const published = useItems('/catalog/servers').data ?? [];
  const readable = useItems('/servers').data ?? [];
  // Only the API knows whether people sign in to another team's server.
  const asks = new Map(published.map(({ slug }) => [slug, true]));
  for (const { slug, auth, userAuthorization } of readable) {
    asks.set(slug, auth.mode === 'oauth' || userAuthorization !== null);
  }
  const slugs = [...asks.keys()].filter((slug) => asks.get(slug)).sort();
  const form = useForm({
    initial: { server: '' },
    readOnly: true,
    staysOpen: true,
    async submit({ server }) {
      if (!server) throw fieldError('server', 'Choose a server.');
      await connect(server);
    },
  });
  return (
    <Form form={form} submitLabel="Continue">
      <SelectField
        label="Server"
        hint="You then sign in at its authorization server."
        options={['', ...slugs].map((value) => ({ value, label: value || 'Choose…' }))}
        {...form.field('server')}
      />
    </Form>
  );
}

const Actions = ({ id, server, serverName, usable, readsServer }: Connection) => (
  <>
    {!usable && (
      <ActionButton readOnly action={() => connect(server)}>
        Reconnect
      </ActionButton>
    )}
    <ConfirmButton
      variant="danger"
      label="Disconnect"
      title={`Disconnect from ${serverName}?`}
      action={() => api.delete('/connections/{id}', { id })}
      success={({ revoked }) =>
        revoked
          ? 'Disconnected, and its tokens are revoked'
          : 'Disconnected. Its authorization server did not confirm revoking the tokens.'
      }
    >
      <p>Your tokens are erased. Your next call to this server asks you to sign in again.</p>
      {readsServer && (
        <p>The server is read as you. Nothing can refresh it until an editor authorizes again.</p>
      )}
    </ConfirmButton>
  </>
);

const COLUMNS: Column<Connection>[] = [
  {
    header: 'Server',
    cell: ({ serverName, authorizationServer, readsServer }) => (
      <RowTitle
        name={serverName}
        badge={
          readsServer && <Badge title="Its capabilities are read with this">Read as you</Badge>
        }
        code={authorizationServer}
      />
    ),
  },
  {
    header: 'Scopes',
    secondary: true,
    cell: ({ scopes }) => <Scopes scopes={scopes} none="Default" />,
  },
  {
    header: 'Status',
    secondary: true,
    cell: ({ usable, connectedAt }) =>
      usable ? (
        <Status tone="good">
          Connected <Time at={connectedAt} />
        </Status>
      ) : (
        <Status tone="warn">Needs your consent again</Status>
      ),
  },
  actionsColumn((connection) => <Actions {...connection} />),
];

export const Connections = () => (
  <TableCard
    title="Connections to servers"
    description="Servers that you have signed in to. Your calls reach them with your own token."
    actions={
      <DialogButton icon={Plus} label="Connect" title="Connect to a server">
        <ConnectForm />
      </DialogButton>
    }
    label="Connections"
    rows={usePages('/connections')}
    columns={COLUMNS}
    empty={
      <Empty icon={Plug} title="No connections">
        A server that needs you to sign in asks for it on your first call.
      </Empty>
    }
  />
);
