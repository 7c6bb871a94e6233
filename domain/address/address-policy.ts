/** An internal network that a platform admin allows. */
export interface NetworkRule {
  /** A CIDR, a host name or `*.suffix`. */
  readonly pattern: string;
  readonly allowHttp: boolean;
}

export interface AddressPolicy {
  readonly networks: readonly NetworkRule[];
  readonly allowLoopback: boolean;
  /** The loopback ports on which the operator runs servers beside mcp-ledger. */
  readonly loopbackPorts?: readonly number[];
}

/** Only MCP requests to a `server` may use `loopbackPorts`: no webhook, OAuth or sign-in request. */
export type Purpose = 'server' | 'other';

export const PUBLIC_ONLY: AddressPolicy = { networks: [], allowLoopback: false };
