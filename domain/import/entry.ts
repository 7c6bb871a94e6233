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
  'too_many_values',
  'invalid_header',
  'invalid_url',
  'address_not_allowed',
  'duplicate',
  'slug_taken',
] as const;
export type SkipReason = (typeof SKIP_REASONS)[number];

/** How to serve a stdio entry. It holds no secret, so it may be shown. */
export interface Bridge {
  /** One line for a POSIX shell. */
  readonly command: string;
  /** The names of the variables that the server needs. */
  readonly env: readonly string[];
  readonly hasEnvFile: boolean;
}

/** Leaves one entry out. The message never quotes a URL or a header's value. */
export class Skip extends Error {
  readonly reason: SkipReason;
  readonly bridge: Bridge | undefined;

  constructor(reason: SkipReason, message: string, bridge?: Bridge) {
    super(message);
    this.reason = reason;
    this.bridge = bridge;
  }
}

export const turnedOff = () => new Skip('disabled', 'It is turned off in the file.');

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

/** How a format writes its variables. */
export interface Syntax {
  /** A global pattern that finds each of them. */
  readonly variables: RegExp;
  readonly fill: (template: string) => Filled;
}

/** A header or a query parameter, as a file has it. */
export interface Written {
  readonly name: string;
  /** The value, if it is written out with no variable. */
  readonly literal?: string | undefined;
  /** Throws a `Skip` if a variable has no value. */
  readonly fill: () => Filled;
  /** It is left out, with a note, if it can't be filled. */
  readonly isOptional?: boolean;
  /** It does not keep another header from being a lone one. */
  readonly mayBeEmpty?: boolean;
}

export interface Connection {
  /** The URL without its query. */
  readonly url: Filled;
  readonly query: readonly Written[];
  readonly headers: readonly Written[];
  /** How long the client lets a call last. */
  readonly callSeconds?: number | undefined;
  /** Throws a `Skip` if its credentials can't be taken, which a registered server doesn't need. */
  readonly notes: () => readonly string[];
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
