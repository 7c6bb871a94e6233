import { Redirect, Route, Switch } from 'wouter';
import { mayOnPlatform, useMe } from '../api/me.js';
import { Badge } from '../ui/badge.js';
import { PageHeader, Tabs } from '../ui/page.js';
import { NotFound } from '../ui/states.js';
import { Webhooks } from '../webhooks/webhooks.js';
import { Networks } from './networks.js';
import { People } from './people.js';
import { PersonPage } from './person.js';
import { Policies } from './policies.js';
import { Projections } from './projections.js';
import { Providers } from './providers.js';

const TABS = [
  { href: '/admin/people', label: 'People', Screen: People },
  { href: '/admin/policies', label: 'Policies', Screen: Policies },
  { href: '/admin/networks', label: 'Internal networks', Screen: Networks },
  { href: '/admin/providers', label: 'Providers', Screen: Providers },
  { href: '/admin/webhooks', label: 'Webhooks', Screen: Webhooks },
  { href: '/admin/projections', label: 'Projections', Screen: Projections },
];

export default function AdminRoutes() {
  const me = useMe();
  const mayManage = mayOnPlatform(me, 'manage_platform');
  if (!mayOnPlatform(me, 'read_platform')) return <NotFound />;
  return (
    <Switch>
      <Route path="/admin">
        <Redirect to="/admin/people" replace />
      </Route>
      <Route path="/admin/people/:id">
        {({ id }) => <PersonPage key={id} id={id} mayManage={mayManage} />}
      </Route>
      <Route>
        <PageHeader title="Admin" badges={!mayManage && <Badge>Read-only</Badge>}>
          The people and the settings of the whole installation.
        </PageHeader>
        <Tabs label="Admin" tabs={TABS} />
        <Switch>
          {TABS.map(({ href, Screen }) => (
            <Route key={href} path={href}>
              <Screen mayManage={mayManage} />
            </Route>
          ))}
          <Route path="/admin/webhooks/:id">
            {({ id }) => <Webhooks id={id} mayManage={mayManage} />}
          </Route>
          <NotFound />
        </Switch>
      </Route>
    </Switch>
  );
}
