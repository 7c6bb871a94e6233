import { Route, Switch } from 'wouter';
import { NotFound } from '../ui/states.js';
import { ServerList } from './server-list.js';

export default function ServerRoutes() {
  return (
    <Switch>
      <Route path="/servers" component={ServerList} />
      <NotFound />
    </Switch>
  );
}
