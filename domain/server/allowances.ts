// What a server can be allowed. The console runs this file, so it must not load zod.
import { MIB } from '../bytes.js';
import { same } from '../changes.js';

export const SESSION_MODES = ['per_call', 'per_client'] as const;

export const ALLOWANCE_LIMITS = {
  maxCallSeconds: { min: 1, max: 3600 },
  maxMessageBytes: { min: MIB, max: 32 * MIB },
  /** How many parameters, plain headers or secrets a server may have, each. */
  entries: 20,
} as const;

interface Allowance {
  readonly off: unknown;
  readonly label: string;
  /** What it lets through, and whether anybody has reviewed that. */
  readonly about: string;
  /** Whether a reviewer approves it, as part of the server's digest. */
  readonly isReviewed: boolean;
  /** Whether it bears on what the server lists, so that a change calls for a reading. */
  readonly shapesReading: boolean;
}

export const ALLOWANCES = {
  session: {
    off: 'per_call',
    label: 'A session for each client',
    about: "The server keeps each client's state from one call to the next.",
    isReviewed: true,
    shapesReading: true,
  },
  elicitation: {
    off: false,
    label: 'Questions',
    about: 'The server may put questions to the person during a call. Nobody reviews their text.',
    isReviewed: true,
    shapesReading: true,
  },
  instructions: {
    off: false,
    label: 'Instructions',
    about: "The server's instructions are reviewed like a tool, and then given to the model.",
    isReviewed: true,
    shapesReading: true,
  },
  apps: {
    off: false,
    label: 'Apps',
    about:
      "The server's tools may show its pages. A page is approved by its SHA-256, size, " +
      'permissions and content security policy. What it loads from elsewhere is not reviewed.',
    isReviewed: true,
    shapesReading: true,
  },
  resourceLinks: {
    off: false,
    label: 'Resource links',
    about:
      'Whoever gets a link in a result may read it for an hour, though it is not listed. ' +
      'Nobody reviews such a resource.',
    isReviewed: true,
    shapesReading: false,
  },
  query: {
    off: {},
    label: 'Query parameters',
    about: 'They go with every request, and stand in the log. Secrets belong to authentication.',
    isReviewed: true,
    shapesReading: true,
  },
  headers: {
    off: {},
    label: 'Headers',
    about: 'They go with every request, and stand in the log. Secrets belong to authentication.',
    isReviewed: true,
    shapesReading: true,
  },
  maxCallSeconds: {
    off: null,
    label: 'Longest call',
    about: 'A call may last this long, while the server is never silent for its timeout.',
    isReviewed: false,
    shapesReading: false,
  },
  maxMessageBytes: {
    off: null,
    label: 'Largest message',
    about: "The limit on the server's calls and results, in place of 1 MiB.",
    isReviewed: false,
    shapesReading: false,
  },
} as const satisfies Record<string, Allowance>;

export type AllowanceName = keyof typeof ALLOWANCES;

/** A setting's values, by the value that turns it off. */
type ValueOf<Off> = Off extends boolean
  ? boolean
  : Off extends null
    ? number | null
    : Off extends string
      ? (typeof SESSION_MODES)[number]
      : Readonly<Record<string, string>>;

export type Allowances = {
  readonly [Name in AllowanceName]: ValueOf<(typeof ALLOWANCES)[Name]['off']>;
};

export const ALLOWANCE_NAMES = Object.keys(ALLOWANCES) as AllowanceName[];

export const NOTHING_ALLOWED = Object.fromEntries(
  ALLOWANCE_NAMES.map((name) => [name, ALLOWANCES[name].off]),
) as { readonly [Name in AllowanceName]: (typeof ALLOWANCES)[Name]['off'] };

/** The settings among `settings` that are on. */
export const allowedIn = (settings: Partial<Allowances>) =>
  ALLOWANCE_NAMES.filter(
    (name) => !same(settings[name] ?? ALLOWANCES[name].off, ALLOWANCES[name].off),
  );

/** The settings that are on and that a reviewer approves, with their values. */
export const reviewedAllowances = (settings: Partial<Allowances>): Partial<Allowances> =>
  Object.fromEntries(
    allowedIn(settings)
      .filter((name) => ALLOWANCES[name].isReviewed)
      .map((name) => [name, settings[name]]),
  );

/** Dropping a parameter or a header counts too, since it may be one such as `read_only`. */
export const needsReview = (changes: Partial<Allowances>) =>
  Object.keys(reviewedAllowances(changes)).length > 0 || 'query' in changes || 'headers' in changes;

/** The values of the settings that bear on what a server lists. */
export const readingTerms = (settings: Partial<Allowances>) =>
  ALLOWANCE_NAMES.filter((name) => ALLOWANCES[name].shapesReading && name in settings).map(
    (name) => settings[name],
  );
