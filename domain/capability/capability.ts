interface Kind {
  /** What people call one capability of the kind, and a list of them. */
  readonly one: string;
  readonly many: string;
  /** What a server advertises to offer the kind, and what its `list_changed` is about. */
  readonly topic: string;
  /** The method that lists the kind, and the member of the result that holds the list. */
  readonly listMethod: string;
  readonly listKey: string;
  /** The field of a definition that identifies it. */
  readonly identifier: string;
  /** The method that uses such a capability, and the kind that the caller then names. */
  readonly callMethod: string;
  readonly calledAs: string;
  /** The parameter that names a capability in a call. It also decides how gateways rename one. */
  readonly calledBy: 'name' | 'uri';
}

/** The kinds that a server lists and a client calls. */
const LISTED = {
  tool: {
    one: 'Tool',
    many: 'Tools',
    topic: 'tools',
    listMethod: 'tools/list',
    listKey: 'tools',
    identifier: 'name',
    callMethod: 'tools/call',
    calledAs: 'tool',
    calledBy: 'name',
  },
  prompt: {
    one: 'Prompt',
    many: 'Prompts',
    topic: 'prompts',
    listMethod: 'prompts/list',
    listKey: 'prompts',
    identifier: 'name',
    callMethod: 'prompts/get',
    calledAs: 'prompt',
    calledBy: 'name',
  },
  resource: {
    one: 'Resource',
    many: 'Resources',
    topic: 'resources',
    listMethod: 'resources/list',
    listKey: 'resources',
    identifier: 'uri',
    callMethod: 'resources/read',
    calledAs: 'resource',
    calledBy: 'uri',
  },
  resource_template: {
    one: 'Resource template',
    many: 'Templates',
    topic: 'resources',
    listMethod: 'resources/templates/list',
    listKey: 'resourceTemplates',
    identifier: 'uriTemplate',
    callMethod: 'resources/read',
    calledAs: 'resource',
    calledBy: 'uri',
  },
} as const satisfies Record<string, Kind>;

/** What differs between the kinds. Their rules of validity need zod, and are in `validity.ts`. */
export const KINDS = {
  ...LISTED,
  instructions: { one: 'Instructions', many: 'Instructions', identifier: 'name', calledBy: 'name' },
} as const;

/** A server's instructions come with its handshake, and are its one capability of that kind. */
export const INSTRUCTIONS = { kind: 'instructions', name: 'instructions' } as const;

export type CapabilityKind = keyof typeof KINDS;
export type ListedKind = keyof typeof LISTED;
export type CallKind = (typeof KINDS)[ListedKind]['calledAs'];
export type CallMethod = (typeof KINDS)[ListedKind]['callMethod'];

export const CAPABILITY_KINDS = Object.keys(KINDS) as CapabilityKind[];
export const LISTED_KINDS = Object.keys(LISTED) as ListedKind[];

export const TOPICS = [...new Set(Object.values(LISTED).map(({ topic }) => topic))];

/** The kind that each call method names. */
export const CALLED_WITH = Object.fromEntries(
  Object.values(LISTED).map(({ callMethod, calledAs }) => [callMethod, calledAs]),
) as Record<CallMethod, CallKind>;

/** A value for each kind. */
export const byKind = <Value>(valueOf: (kind: CapabilityKind) => Value) =>
  Object.fromEntries(CAPABILITY_KINDS.map((kind) => [kind, valueOf(kind)])) as Record<
    CapabilityKind,
    Value
  >;

export const MAX_IDENTIFIER_LENGTH = 1000;

/** `name` is the identifier: a resource's URI, a template's URI template, otherwise the name. */
export interface CapabilityRef {
  readonly kind: CapabilityKind;
  readonly name: string;
}

export const capabilityKey = ({ kind, name }: CapabilityRef) => `${kind}:${name}`;

/** A capability in a sentence, as in "tool search". A server's instructions need no name. */
export const refInWords = ({ kind, name }: { kind: string; name: string }) =>
  kind === INSTRUCTIONS.kind ? kind : `${kind} ${name}`;

/** A capability as one reading found it. */
export interface Listed extends CapabilityRef {
  /** SHA-256 of the canonical text, in hex. */
  readonly fingerprint: string;
  /** Why the capability is recorded but never served, such as that clients would reject it. */
  readonly invalid?: string | undefined;
}

// Events hold these two reasons and decisions compare them, so their wording must not change.
export const PAST_DEADLINE = 'checking it took too long and passed the deadline; it is tried again';
export const NOT_CHECKED = "checking its server's definitions took too long; its turn is to come";

/** Whether the verdict says only that the check has not finished. */
export const isProvisional = ({ invalid }: Listed) =>
  invalid === PAST_DEADLINE || invalid === NOT_CHECKED;

export interface Definition extends Listed {
  /** The canonical JSON that was hashed. */
  readonly text: string;
}

/** A reading holds its texts as UTF-8, outside the heap. As strings they could take 256 MiB of it. */
export interface ReadDefinition extends Listed {
  readonly text: Uint8Array;
}

/** Entries that a reading left out, counted by kind and reason. */
export interface Skipped {
  readonly kind: CapabilityKind;
  readonly reason: string;
  readonly count: number;
}

/** All that a server listed at one time. The MCP client gives the definitions without verdicts. */
export interface Reading {
  readonly definitions: readonly ReadDefinition[];
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly string[];
  /** The settings that are off, and of whose use there were signs. */
  readonly signs?: readonly string[] | undefined;
  /** The `serverInfoDigest` of what the server said of itself, if it said anything. */
  readonly serverInfo?: string | undefined;
}
