import ipaddr from 'ipaddr.js';

export type IpAddress = ipaddr.IPv4 | ipaddr.IPv6;

/** `internal` can be allowed by a network rule, `loopback` by the switch, `forbidden` by nothing. */
export type Reach = 'public' | 'internal' | 'loopback' | 'forbidden';

const cidrs = (...texts: string[]) => texts.map((text) => ipaddr.parseCIDR(text));

/** Cloud metadata services that lie outside the link-local ranges. */
const METADATA = cidrs(
  '100.100.100.200/32', // Alibaba
  '168.63.129.16/32', // Azure
  '192.0.0.192/32', // Oracle
  'fd00:c1::a9fe:a9fe/128', // Oracle
  'fd00:ec2::/32', // AWS
  'fd20:ce::254/128', // Google
);
/** NAT64 and SIIT: the last four bytes are the IPv4 address that packets end up at. */
const TRANSLATED = cidrs('64:ff9b::/96', '::ffff:0:0:0/96');
const SIX_TO_FOUR = ipaddr.parseCIDR('2002::/16');
const TEREDO = ipaddr.parseCIDR('2001::/32');
const GLOBAL_UNICAST = ipaddr.parseCIDR('2000::/3');
const SITE_NETWORKS = cidrs('fc00::/7', 'fec0::/10');

export const isWithin = (address: IpAddress, [network, bits]: [IpAddress, number]) =>
  address.kind() === network.kind() && address.match(network, bits);

/** Reads what a URL's host or a resolver gives. An IPv4-mapped address is that IPv4 address. */
export function parseAddress(text: string): IpAddress | undefined {
  const bare = text.replace(/^\[(.*)\]$/, '$1');
  if (ipaddr.IPv4.isValidFourPartDecimal(bare)) return ipaddr.IPv4.parse(bare);
  return ipaddr.IPv6.isValid(bare) ? ipaddr.process(bare) : undefined;
}

/** The IPv4 address behind a translated or tunnelled one, otherwise the address itself. */
export function destinationOf(address: IpAddress): IpAddress {
  const bytes = address.toByteArray();
  if (TRANSLATED.some((range) => isWithin(address, range))) return new ipaddr.IPv4(bytes.slice(12));
  return isWithin(address, SIX_TO_FOUR) ? new ipaddr.IPv4(bytes.slice(2, 6)) : address;
}

export function reachOf(address: IpAddress): Reach {
  if (address.range() === 'loopback') return 'loopback';
  const destination = destinationOf(address);
  if (METADATA.some((range) => isWithin(destination, range))) return 'forbidden';
  const range = destination.range();
  if (destination.kind() === 'ipv6') {
    if (SITE_NETWORKS.some((site) => isWithin(destination, site))) return 'internal';
    if (!isWithin(destination, GLOBAL_UNICAST) || isWithin(destination, TEREDO)) return 'forbidden';
  }
  if (['loopback', 'linkLocal', 'unspecified', 'multicast', 'broadcast'].includes(range)) {
    return 'forbidden';
  }
  return range === 'unicast' ? 'public' : 'internal';
}
