export type ServerAuth =
  | { readonly mode: 'none' }
  /** The value is kept encrypted outside the log. Entering a value again makes a new `secretId`. */
  | { readonly mode: 'header'; readonly name: string; readonly secretId: string };

/** All that an editor can change. */
export interface ServerSettings {
  readonly name: string;
  readonly description: string;
  readonly url: string;
  readonly timeoutSeconds: number;
  readonly enabled: boolean;
  readonly sendIdentityToken: boolean;
  readonly driftWatch: boolean;
  readonly auth: ServerAuth;
}

export const SERVER_LIMITS = {
  name: 100,
  description: 2000,
  timeoutSeconds: { min: 1, max: 120 },
  note: 2000,
} as const;

export const SERVER_DEFAULTS = {
  description: '',
  timeoutSeconds: 30,
  enabled: true,
  sendIdentityToken: true,
  driftWatch: true,
  auth: { mode: 'none' },
} as const satisfies Partial<ServerSettings>;

/** The part of the authentication that a reviewer approves. */
export const reviewedAuth = (auth: ServerAuth) => ({ mode: auth.mode, scopes: [] as string[] });
