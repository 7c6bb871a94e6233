/** An internal network that a platform admin allows. */
export interface NetworkRule {
  /** A CIDR, a host name or `*.suffix`. */
  readonly pattern: string;
  readonly allowHttp: boolean;
}

export interface AddressPolicy {
  readonly networks: readonly NetworkRule[];
  readonly allowLoopback: boolean;
}

export const PUBLIC_ONLY: AddressPolicy = { networks: [], allowLoopback: false };
