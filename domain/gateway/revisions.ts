/** `legacy` revisions begin with `initialize`; in a `modern` one every request stands alone. */
export type Era = 'legacy' | 'modern';

export const MODERN_REVISION = '2026-07-28';
export const LATEST_LEGACY_REVISION = '2025-11-25';
export const LEGACY_REVISIONS: readonly string[] = [
  LATEST_LEGACY_REVISION,
  '2025-06-18',
  '2025-03-26',
  '2024-11-05',
];

export const META_KEYS = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const REVISIONS = [MODERN_REVISION, ...LEGACY_REVISIONS];

export const COMPLETE = 'completion/complete';
