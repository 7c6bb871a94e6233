/** How a client proves itself at the token endpoint, in the order of preference. */
export const TOKEN_METHODS = ['client_secret_basic', 'client_secret_post', 'none'] as const;
export type TokenMethod = (typeof TOKEN_METHODS)[number];

export const CLIENT_SOURCES = ['metadata_document', 'registration', 'provider', 'entered'] as const;
export type ClientSource = (typeof CLIENT_SOURCES)[number];

export const CLIENT_LIMITS = { id: 2000, secret: 4096 } as const;

export const CALLBACK_PATH = '/connect/callback';
export const CLIENT_DOCUMENT_PATH = '/connect/client-metadata.json';

export interface AuthorizationServer {
  /** Always known for a discovered one. */
  readonly issuer?: string | undefined;
  readonly authorizationUrl: string;
  readonly tokenUrl: string;
  readonly revocationUrl?: string | undefined;
  /** It names itself in every authorization response (RFC 9207), so one without is refused. */
  readonly sendsIssuer: boolean;
}

/** The secret is kept encrypted outside the log. Entering it again makes a new `secretId`. */
export interface Client {
  readonly clientId: string;
  readonly tokenMethod: TokenMethod;
  readonly secretId?: string | undefined;
}

/** One provider. Its slug can be used again after a deletion, under a new id. */
export interface ProviderRef {
  readonly provider: string;
  readonly providerId: string;
}

export type ServerClient =
  | (Client & { readonly source: Exclude<ClientSource, 'provider'> })
  | (ProviderRef & { readonly source: 'provider' });

/** A server that is an OAuth resource server. All but the editor's choices comes from discovery. */
export interface OAuthAuth {
  readonly mode: 'oauth';
  readonly authorizationServer: AuthorizationServer & { readonly issuer: string };
  /** The server's identifier, spelled as its metadata spells it. */
  readonly resource: string;
  /** The `resource_metadata` of its challenge, by which a check recognises it. */
  readonly challengeUrl?: string | undefined;
  readonly client: ServerClient;
  readonly scopes: readonly string[];
  readonly sendResourceIndicator: boolean;
}

/** A server's need for each caller's token at a provider. */
export interface UserAuthorization extends ProviderRef {
  readonly scopes: readonly string[];
}

/** The person with whose connection an OAuth server is read. */
export interface Reader {
  readonly person: string;
  /** They agree that scheduled checks use their connection too. */
  readonly driftWatch: boolean;
}

export const sameEndpoints = (a: AuthorizationServer, b: AuthorizationServer) =>
  a.authorizationUrl === b.authorizationUrl && a.tokenUrl === b.tokenUrl;

export const sameAuthorizationServer = (a: AuthorizationServer, b: AuthorizationServer) =>
  a.issuer === b.issuer && sameEndpoints(a, b);

/** RFC 6749, appendix A: what a client id or secret may consist of. */
export const isPrintable = (text: string) => /^[ -~]*$/.test(text);
