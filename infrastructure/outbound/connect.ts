import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction, type Socket } from 'node:net';
import { buildConnector } from 'undici';
import { OutboundError } from '../../application/ports/outbound.js';
import { resolvedProblem } from '../../domain/address/address-guard.js';
import type { AddressPolicy } from '../../domain/address/address-policy.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** How long one address gets before the next is tried. Node's 250 ms gives up on distant hosts. */
const ADDRESS_ATTEMPT_MS = 1000;

type Resolver = (hostname: string) => Promise<readonly string[]>;
/** Connects to one of `addresses`. The host name serves only for TLS. */
type Dialer = (addresses: readonly string[], options: buildConnector.Options) => Promise<Socket>;

export interface Network {
  readonly resolver?: Resolver;
  readonly dialer?: Dialer;
}

const resolveBySystem: Resolver = async (hostname) =>
  (await lookup(hostname, { all: true })).map(({ address }) => address);

const dialPinned: Dialer = (addresses, options) => {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  // Answered later, as a real lookup is: a socket that fails at once has no listener yet.
  const pinned: LookupFunction = (_name, _options, answer) => setImmediate(answer, null, all);
  const connect = buildConnector({
    lookup: pinned,
    autoSelectFamily: true,
    autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_MS,
    timeout: CONNECT_TIMEOUT_MS,
    maxCachedSessions: 0,
  });
  return new Promise((resolve, reject) => {
    connect(options, (error, socket) => (error ? reject(error) : resolve(socket)));
  });
};

/** Resolves a name once and dials only what was checked, so a second answer cannot redirect it. */
export function guardedConnector(
  policy: () => AddressPolicy,
  { resolver = resolveBySystem, dialer = dialPinned }: Network,
): buildConnector.connector {
  async function connect(options: buildConnector.Options) {
    const { hostname } = options;
    const addresses = isIP(hostname) ? [hostname] : await resolver(hostname);
    if (addresses.length === 0) throw new OutboundError('unreachable', 'The host has no address.');
    const problem = resolvedProblem(options, addresses, policy());
    if (problem) throw new OutboundError('address_not_allowed', problem);
    return dialer(addresses, options);
  }
  return (options, done) => {
    connect(options).then(
      (socket) => done(null, socket),
      (error: Error) => done(error, null),
    );
  };
}
