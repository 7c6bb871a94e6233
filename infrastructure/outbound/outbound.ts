import { LRUCache } from 'lru-cache';
import { Agent } from 'undici';
import { type GuardedFetch, OutboundError } from '../../application/ports/outbound.js';
import { endpointProblem } from '../../domain/address/address-guard.js';
import type { AddressPolicy } from '../../domain/address/address-policy.js';
import { guardedConnector, type Network } from './connect.js';
import { fetchThrough, type Dispatch } from './fetch.js';

const MAX_REMEMBERED_URLS = 10_000;

/** The only way out. It follows no redirect and uses no proxy, whatever the environment says. */
export interface Outbound {
  readonly dispatch: Dispatch;
  readonly fetch: GuardedFetch;
  /** Fails the requests that are under way, and all later ones. */
  readonly close: () => Promise<void>;
}

type Route = { readonly origin: string; readonly path: string } | { readonly problem: string };

function routeTo(url: string, policy: AddressPolicy): Route {
  if (!URL.canParse(url)) return { problem: 'The URL is malformed.' };
  const parsed = new URL(url);
  const problem = endpointProblem(parsed, policy);
  return problem ? { problem } : { origin: parsed.origin, path: parsed.pathname + parsed.search };
}

/** `policy` must give the same object for as long as the policy is the same. */
export function createOutbound(policy: () => AddressPolicy, network: Network = {}): Outbound {
  const connect = guardedConnector(policy, network);
  const newAgent = () => new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 });
  const routes = new LRUCache<string, Route>({ max: MAX_REMEMBERED_URLS });
  let agent = newAgent();
  let applied: AddressPolicy | undefined;
  let isClosed = false;

  /** Connections made under another policy finish their requests and take no more. */
  function apply(next: AddressPolicy) {
    applied = next;
    routes.clear();
    agent.close(() => undefined);
    agent = newAgent();
  }

  const dispatch: Dispatch = ({ url, method, headers, body = null }, handler) => {
    if (isClosed) {
      const error = new OutboundError('unreachable', 'mcp-ledger is shutting down.');
      return handler.onResponseError(undefined, error);
    }
    const current = policy();
    if (current !== applied) apply(current);
    let route = routes.get(url);
    if (!route) routes.set(url, (route = routeTo(url, current)));
    if ('problem' in route) {
      const error = new OutboundError('address_not_allowed', route.problem);
      return handler.onResponseError(undefined, error);
    }
    agent.dispatch({ origin: route.origin, path: route.path, method, headers, body }, handler);
  };

  return {
    dispatch,
    fetch: fetchThrough(dispatch),
    close() {
      isClosed = true;
      return agent.destroy();
    },
  };
}
