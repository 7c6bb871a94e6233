import { Route, Switch } from 'wouter';
import { NotFound } from '../ui/states.js';
import { Catalog } from './catalog.js';

export default function CatalogRoutes() {
  return (
    <Switch>
      <Route path="/catalog" component={Catalog} />
      <NotFound />
    </Switch>
  );
}
