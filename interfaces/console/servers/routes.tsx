import { Lock } from 'lucide-react';
import { lazy, type ComponentType } from 'react';
import { Route, Switch } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { path } from '../api.js';
import { PageHeader } from '../ui/page.js';
import { Empty, NotFound } from '../ui/states.js';
import { AddForm, useTeamOptions } from './form/server-fields.js';
import { ServerList, SERVERS_CRUMB } from './server-list.js';
import { ServerPage } from './server-page.js';
import './servers.css';

const ImportPage = lazy(() => import('./import/import-page.js'));

function AddPage({ team }: { team: string }) {
  return (
    <div className="stack narrow">
      <PageHeader title="Add server" crumbs={SERVERS_CRUMB}>
        It is read at once, and stays private to the team until it is published.
      </PageHeader>
      <AddForm team={team} onAdded={({ slug }) => navigate(path`/servers/${slug}`)} />
    </div>
  );
}

function ForEditors({ Page }: { Page: ComponentType<{ team: string }> }) {
  const [team] = useTeamOptions();
  if (team) return <Page team={team.value} />;
  return (
    <Empty icon={Lock} title="Servers are added by a team’s editors">
      You are not an editor, admin or owner of any team.
    </Empty>
  );
}

// No slug is "-", so these pages take no name from a server.
export default function ServerRoutes() {
  return (
    <Switch>
      <Route path="/servers" component={ServerList} />
      <Route path="/servers/-/new">
        <ForEditors Page={AddPage} />
      </Route>
      <Route path="/servers/-/import">
        <ForEditors Page={ImportPage} />
      </Route>
      <Route path="/servers/:slug/*?">{({ slug }) => <ServerPage slug={slug} />}</Route>
      <NotFound />
    </Switch>
  );
}
