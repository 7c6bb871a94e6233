import { Route, Switch } from 'wouter';
import { NotFound } from '../ui/states.js';
import { CapabilityPage } from './capability-page.js';
import { Catalog } from './catalog.js';

export default function CatalogRoutes() {
  return (
    <Switch>
      <Route path="/catalog" component={Catalog} />
      <Route path="/catalog/:server/:kind">{(params) => <CapabilityPage {...params} />}</Route>
      <NotFound />
    </Switch>
  );
}
