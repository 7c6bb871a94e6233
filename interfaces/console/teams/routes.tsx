import { Route, Switch } from 'wouter';
import { NotFound } from '../ui/states.js';
import { TeamList } from './team-list.js';
import { TeamPage } from './team-page.js';

export default function TeamRoutes() {
  return (
    <Switch>
      <Route path="/teams" component={TeamList} />
      <Route path="/teams/:slug/*?">{({ slug }) => <TeamPage key={slug} slug={slug} />}</Route>
      <NotFound />
    </Switch>
  );
}
