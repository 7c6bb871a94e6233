import { ArrowLeft, Bot, Plus } from 'lucide-react';
import { useLocation } from 'wouter';
import type { accountSchema } from '../../api/access/service-account-routes.js';
import { api, path, withQuery, type Answer } from '../api/client.js';
import { may, mayOnPlatform, useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Team } from '../api/types.js';
import { Credentials } from '../me/credentials.js';
import { LinkButton } from '../ui/button.js';
import { Copyable } from '../ui/code.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded, NotFound } from '../ui/states.js';
import { Table, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { TitleLink } from '../ui/title.js';

type Account = Answer<typeof accountSchema>;

/** The same in the API and in the console. */
const listPath = ({ slug }: Team) => path`/teams/${slug}/service-accounts`;
const accountPath = (team: Team, { id }: Account) => listPath(team) + path`/${id}`;

function NewAccount({ team, close }: { team: Team; close: () => void }) {
  const [, navigate] = useLocation();
  const form = useForm({
    initial: { name: '' },
    submit: (account) => api.post<Account>(listPath(team), account),
    blame: { name_taken: 'name' },
    success: 'Service account created',
    onDone: (account) => navigate(accountPath(team, account)),
  });
  return (
    <Form form={form} submitLabel="Create account" onCancel={close}>
      <TextField label="Name" hint="Servers see it as the caller." {...form.field('name')} />
    </Form>
  );
}

function AccountKeys({ team, account }: { team: Team; account: Account }) {
  const [, navigate] = useLocation();
  const managed = may(team, 'manage_accounts');
  const mayRevoke = mayOnPlatform(useMe(), 'manage_platform') || managed;
  return (
    <>
      <div className="row">
        <LinkButton variant="ghost" icon={ArrowLeft} href={listPath(team)}>
          All
        </LinkButton>
        <h2>
          <Text>{account.name}</Text>
        </h2>
        <div className="row push">
          <LinkButton href={withQuery('/audit/calls', { caller: account.id })}>Calls</LinkButton>
          {managed && (
            <ConfirmButton
              variant="danger"
              label="Delete account"
              title={`Delete ${account.name}?`}
              action={() =>
                api.delete(accountPath(team, account)).then(() => navigate(listPath(team)))
              }
              success="Service account deleted"
            >
              All of its keys stop working at once.
            </ConfirmButton>
          )}
        </div>
      </div>
      <Credentials
        kind="key"
        holder={accountPath(team, account)}
        mayCreate={managed}
        mayRevoke={mayRevoke}
      />
    </>
  );
}

function AccountList({ team, accounts }: { team: Team; accounts: readonly Account[] }) {
  const columns: Column<Account>[] = [
    {
      header: 'Account',
      cell: (account) => <TitleLink href={accountPath(team, account)} name={account.name} />,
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
      {(close) => <NewAccount team={team} close={close} />}
    </DialogButton>
  );
  return (
    <Card
      flush
      title="Service accounts"
      description="For unattended agents. They use the team’s gateways and those granted to it."
      actions={adding}
    >
      <Table
        label="Service accounts"
        columns={columns}
        rows={accounts}
        rowKey={({ id }) => id}
        empty={<Empty icon={Bot} title="No service accounts" />}
      />
    </Card>
  );
}

export const ServiceAccounts = ({ team, id }: { team: Team; id: string | undefined }) => (
  <Loaded query={useItems<Account>(listPath(team))}>
    {(accounts) => {
      if (id === undefined) return <AccountList team={team} accounts={accounts} />;
      const account = accounts.find((each) => each.id === id);
      return account ? <AccountKeys team={team} account={account} /> : <NotFound />;
    }}
  </Loaded>
);
