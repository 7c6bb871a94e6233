import type { AddressPolicy } from './address-policy.js';
import { parseAddress, reachOf } from './ip-address.js';
import { coversAddress, coversHost, isLocalhost, networkOf } from './network-rule.js';

/** The parts of a parsed URL that the guard judges. */
type Endpoint = Pick<URL, 'protocol' | 'hostname'>;

const NEVER = 'Loopback, link-local, cloud metadata and other special addresses are never allowed.';
const INTERNAL =
  "mcp-ledger won't connect to this internal (private) address until a platform admin allows " +
  'its network or host name under Internal networks.';
const PLAIN_HTTP =
  'The URL must be https, unless a platform admin allows plain http for this host under ' +
  'Internal networks.';

/** Why `endpoint` is refused, as far as can be told without resolving its name. */
export function endpointProblem(endpoint: Endpoint, policy: AddressPolicy): string | undefined {
  const { protocol, hostname } = endpoint;
  if (protocol !== 'https:' && protocol !== 'http:') return 'The URL must be https.';
  if (parseAddress(hostname)) return addressProblem(endpoint, hostname, policy);
  if (isLocalhost(hostname)) return policy.allowLoopback ? undefined : NEVER;
  if (protocol === 'https:') return undefined;
  const mayBeAllowed = policy.networks.some(
    ({ pattern, allowHttp }) => allowHttp && (coversHost(pattern, hostname) || networkOf(pattern)),
  );
  return mayBeAllowed ? undefined : PLAIN_HTTP;
}

/** Why `endpoint` is refused, given all that its name resolves to. Every address must pass. */
export function resolvedProblem(
  endpoint: Endpoint,
  addresses: readonly string[],
  policy: AddressPolicy,
): string | undefined {
  return (
    endpointProblem(endpoint, policy) ??
    addresses.map((address) => addressProblem(endpoint, address, policy)).find(Boolean)
  );
}

/** No message names the address: that would let whoever registers a server map an internal DNS. */
function addressProblem(endpoint: Endpoint, text: string, policy: AddressPolicy) {
  const address = parseAddress(text);
  if (!address) return NEVER;
  const reach = reachOf(address);
  if (reach === 'forbidden') return NEVER;
  if (reach === 'loopback') return policy.allowLoopback ? undefined : NEVER;
  const rules = policy.networks.filter(
    ({ pattern }) => coversAddress(pattern, address) || coversHost(pattern, endpoint.hostname),
  );
  if (reach === 'internal' && rules.length === 0) return INTERNAL;
  const isPlain = endpoint.protocol === 'http:';
  return isPlain && !rules.some((rule) => rule.allowHttp) ? PLAIN_HTTP : undefined;
}
