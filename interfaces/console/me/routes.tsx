import { Route, Switch } from 'wouter';
import { PageHeader, Tabs } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { Account } from './account.js';
import { Connections } from './connections.js';
import { Credentials } from './credentials.js';
import { useMyInvitations } from './invitation-count.js';
import { MyInvitations } from './invitations.js';

export default function MyRoutes() {
  const invited = useMyInvitations().data?.length;
  return (
    <>
      <PageHeader title="My keys and connections">Everything that acts in your name.</PageHeader>
      <Tabs
        label="My keys and connections"
        tabs={[
          { href: '/me', label: 'Gateway keys' },
          { href: '/me/tokens', label: 'Management tokens' },
          { href: '/me/clients', label: 'Signed-in clients' },
          { href: '/me/connections', label: 'Connections' },
          { href: '/me/invitations', label: 'Invitations', count: invited, tone: 'info' },
          { href: '/me/account', label: 'Account' },
        ]}
      />
      <Switch>
        <Route path="/me">
          <Credentials kind="key" mayCreate mayRevoke />
        </Route>
        <Route path="/me/tokens">
          <Credentials kind="token" mayCreate mayRevoke />
        </Route>
        <Route path="/me/clients">
          <Credentials kind="client" mayRevoke />
        </Route>
        <Route path="/me/connections" component={Connections} />
        <Route path="/me/invitations" component={MyInvitations} />
        <Route path="/me/account" component={Account} />
        <NotFound />
      </Switch>
    </>
  );
}
