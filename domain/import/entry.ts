/** Everything in this folder also runs in a browser, so it uses no Node built-in. */

export const IMPORT_LIMITS = { bytes: 16 * 1024 * 1024, depth: 64, entries: 500 } as const;

export const SKIP_REASONS = [
  'stdio',
  'sse',
  'unknown_transport',
  'malformed',
  'disabled',
  'oauth',
  'header_helper',
  'unresolved_variable',
  'secret_in_url',
  'several_headers',
  'invalid_header',
  'invalid_url',
  'address_not_allowed',
  'duplicate',
  'slug_taken',
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** Leaves one entry out. The message never quotes a URL or a header's value. */
export class Skip extends Error {
  readonly reason: SkipReason;

  constructor(reason: SkipReason, message: string) {
    super(message);
    this.reason = reason;
  }
}

export const oldTransport = () =>
  new Skip('sse', "It uses the old SSE transport. Enter the server's Streamable HTTP URL instead.");

/** What a file's variables are filled from. */
export interface Variables {
  readonly env: ReadonlyMap<string, string>;
  /** Values that a client would ask a person for, by the file's name for each. */
  readonly inputs: ReadonlyMap<string, string>;
}

/** Text with its variables filled in, and which those were. */
export interface Filled {
  readonly text: string;
  readonly variables: readonly { readonly name: string; readonly isSecret: boolean }[];
}

export interface Connection {
  readonly url: Filled;
  /** Throws a `Skip` apart from the URL, since a server that is registered needs none of this. */
  readonly credentials: () => Credentials;
}

export interface Credentials {
  readonly headers: readonly { readonly name: string; readonly value: Filled }[];
  readonly notes: readonly string[];
}

/** One server that a file names, in any format. */
export interface Entry {
  /** The entry's name, as the file has it. */
  readonly name: string;
  /** The project that the entry belongs to, in a file that has several. */
  readonly project?: string | undefined;
  /** What the slug is made from. */
  readonly shortName: string;
  readonly title?: string | undefined;
  readonly description?: string | undefined;
  /** Throws a `Skip` if the entry is not a server that can be registered. */
  readonly connection: (variables: Variables) => Connection;
}
