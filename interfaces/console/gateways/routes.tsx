import { Route, Switch } from 'wouter';
import { NotFound } from '../ui/states.js';
import { GatewayList } from './gateway-list.js';
import { GatewayPage } from './gateway-page.js';
import { NewGateway } from './new-gateway.js';
import './gateways.css';

export default function GatewayRoutes() {
  return (
    <Switch>
      <Route path="/gateways" component={GatewayList} />
      <Route path="/gateways/-/new" component={NewGateway} />
      <Route path="/gateways/:slug/*?">
        {({ slug }) => <GatewayPage key={slug} slug={slug} />}
      </Route>
      <NotFound />
    </Switch>
  );
}
