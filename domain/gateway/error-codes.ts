/** JSON-RPC's error codes and MCP's, as servers send them and as the gateway does. */
export const CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  serverError: -32000,
  /** Only revisions before 2026-07-28 have this code. */
  resourceNotFound: -32002,
  /** This code is the gateway's own. */
  refused: -32010,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
  urlElicitation: -32042,
} as const;
