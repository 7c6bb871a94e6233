export const CAPABILITY_KINDS = ['tool', 'prompt', 'resource', 'resource_template'] as const;
export type CapabilityKind = (typeof CAPABILITY_KINDS)[number];

/** How MCP lists each kind: what a server advertises, the method, and the key of its result. */
export const LISTS = {
  tool: { advertised: 'tools', method: 'tools/list', key: 'tools' },
  prompt: { advertised: 'prompts', method: 'prompts/list', key: 'prompts' },
  resource: { advertised: 'resources', method: 'resources/list', key: 'resources' },
  resource_template: {
    advertised: 'resources',
    method: 'resources/templates/list',
    key: 'resourceTemplates',
  },
} as const satisfies Record<CapabilityKind, unknown>;

export const MAX_IDENTIFIER_LENGTH = 1000;

/** `name` is the identifier: a resource's URI, a template's URI template, otherwise the name. */
export interface CapabilityRef {
  readonly kind: CapabilityKind;
  readonly name: string;
}

export const capabilityKey = ({ kind, name }: CapabilityRef) => `${kind}:${name}`;

/** A capability as one reading found it. */
export interface Listed extends CapabilityRef {
  /** SHA-256 of the canonical text, in hex. */
  readonly fingerprint: string;
  /** Why it is recorded but never served, such as that clients would reject it. */
  readonly invalid?: string | undefined;
}

export interface Definition extends Listed {
  /** The canonical JSON that was hashed. */
  readonly text: string;
}

/** Entries that a reading left out, counted by kind and reason. */
export interface Skipped {
  readonly kind: CapabilityKind;
  readonly reason: string;
  readonly count: number;
}

/** All that a server listed at one time. */
export interface Reading {
  readonly definitions: readonly Definition[];
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly string[];
  /** The `serverInfoDigest` of what the server said of itself, if it said anything. */
  readonly serverInfo?: string | undefined;
}
