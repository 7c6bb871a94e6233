import { Bot, Plus } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import {
  api,
  may,
  mayOnPlatform,
  path,
  useItems,
  useMe,
  withQuery,
  type ServiceAccount,
  type Team,
} from '../api.js';
import { Credentials } from '../me/credentials.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { ItemHeader } from '../ui/page.js';
import { Empty, Loaded, NotFound } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle } from '../ui/text.js';

const listPath = ({ slug }: Team) => path`/teams/${slug}/service-accounts`;
const accountPath = (team: Team, { id }: ServiceAccount) => listPath(team) + path`/${id}`;

function NewAccount({ team }: { team: Team }) {
  const form = useForm({
    initial: { name: '' },
    submit: (body) => api.post('/teams/{team}/service-accounts', { team: team.slug, body }),
    blame: { name_taken: 'name' },
    success: 'Service account created',
    onDone: (account) => navigate(accountPath(team, account)),
  });
  return (
    <Form form={form} submitLabel="Create account">
      <TextField label="Name" hint="Servers see it as the caller." {...form.field('name')} />
    </Form>
  );
}

function AccountKeys({ team, account }: { team: Team; account: ServiceAccount }) {
  const holder = { team: team.slug, id: account.id };
  const managed = may(team, 'manage_accounts');
  const mayRevoke = mayOnPlatform(useMe(), 'manage_platform') || managed;
  const remove = () =>
    api.delete('/teams/{team}/service-accounts/{id}', holder).then(() => navigate(listPath(team)));
  return (
    <>
      <ItemHeader name={account.name} back={listPath(team)}>
        <LinkButton href={withQuery('/audit/calls', { caller: account.id })}>Calls</LinkButton>
        {managed && (
          <ConfirmButton
            variant="danger"
            label="Delete account"
            title={`Delete ${account.name}?`}
            action={remove}
            success="Service account deleted"
          >
            All of its keys stop working at once.
          </ConfirmButton>
        )}
      </ItemHeader>
      <Credentials kind="key" holder={holder} mayCreate={managed} mayRevoke={mayRevoke} />
    </>
  );
}

function AccountList({ team, accounts }: { team: Team; accounts: readonly ServiceAccount[] }) {
  const columns: Column<ServiceAccount>[] = [
    {
      header: 'Account',
      cell: (account) => <RowTitle href={accountPath(team, account)} name={account.name} />,
    },
    {
      header: 'Id',
      secondary: true,
      end: true,
      cell: ({ id }) => <Copyable text={id} label="id" />,
    },
  ];
  const adding = may(team, 'manage_accounts') && (
    <DialogButton icon={Plus} label="New account" title="New service account">
      <NewAccount team={team} />
    </DialogButton>
  );
  return (
    <TableCard
      title="Service accounts"
      description="For unattended agents. They use the team’s gateways and those granted to it."
      actions={adding}
      columns={columns}
      rows={accounts}
      empty={<Empty icon={Bot} title="No service accounts" />}
    />
  );
}

export const ServiceAccounts = ({ team, id }: { team: Team; id: string | undefined }) => (
  <Loaded query={useItems('/teams/{team}/service-accounts', { team: team.slug })}>
    {(accounts) => {
      if (id === undefined) return <AccountList team={team} accounts={accounts} />;
      const account = accounts.find((each) => each.id === id);
      return account ? <AccountKeys team={team} account={account} /> : <NotFound />;
    }}
  </Loaded>
);
