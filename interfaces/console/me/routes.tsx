import { PageHeader } from '../ui/page.js';
import { Tabs } from '../ui/tabs.js';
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
          {
            href: '/me',
            label: 'Gateway keys',
            page: <Credentials kind="key" mayCreate mayRevoke />,
          },
          {
            href: '/me/tokens',
            label: 'Management tokens',
            page: <Credentials kind="token" mayCreate mayRevoke />,
          },
          {
            href: '/me/clients',
            label: 'Signed-in clients',
            page: <Credentials kind="client" mayRevoke />,
          },
          { href: '/me/connections', label: 'Connections', page: <Connections /> },
          {
            href: '/me/invitations',
            label: 'Invitations',
            count: invited,
            tone: 'info',
            page: <MyInvitations />,
          },
          { href: '/me/account', label: 'Account', page: <Account /> },
        ]}
      />
    </>
  );
}
