import { Option } from 'commander';
import { TOKEN_METHODS, type TokenMethod } from '../../../domain/oauth/settings.js';
import type { ServerEdit } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { usageError } from '../exit.js';
import { hasAny, repeated, type Command } from '../options.js';

export interface ClientOptions {
  readonly clientId?: string;
  readonly clientSecretEnv?: string;
  readonly keepClientSecret?: boolean;
  readonly tokenMethod?: TokenMethod;
}

export interface OAuthOptions extends ClientOptions {
  /** Each of the next three options is false for its --no- form. */
  readonly oauth?: boolean;
  readonly scope?: string[] | false;
  readonly requireProvider?: string | false;
  readonly oauthClient?: 'metadata-document' | 'register' | 'register-again';
  readonly oauthProvider?: string;
  readonly allowUnlistedScopes?: boolean;
  readonly resourceIndicator?: boolean;
}

const AUTOMATIC = {
  'metadata-document': { source: 'metadata_document' },
  register: { source: 'registration' },
  'register-again': { source: 'registration', renew: true },
} as const;

export const withClient = (command: Command) =>
  command
    .option('--client-id <id>', 'the id of an OAuth app; its secret is read from stdin')
    .option('--client-secret-env <variable>', 'read the secret from this variable instead')
    .choice('--token-method <method>', 'how the client signs in', TOKEN_METHODS);

export const keepSecretOption = () =>
  new Option('--keep-client-secret', 'with --client-id: keep the stored secret').conflicts(
    'clientSecretEnv',
  );

export const withOAuth = (command: Command) =>
  withClient(
    command
      .exclusive('--oauth', 'each person signs in to the server', 'header')
      .addOption(
        new Option('--oauth-client <how>', 'get a client automatically')
          .choices(Object.keys(AUTOMATIC))
          .conflicts(['oauthProvider', 'clientId']),
      )
      .exclusive('--oauth-provider <slug>', "use this provider's client", 'clientId'),
  )
    .option(
      '--scope <scope>',
      'ask people for this scope; give it once for each',
      (scope, earlier?: string[] | false) => repeated(scope, earlier || []),
    )
    .option('--no-scope', "ask for the authorization server's default access")
    .option('--allow-unlisted-scopes', "accept scopes that the server's metadata doesn't list")
    .option('--resource-indicator', "ask for tokens that work only at this server's URL")
    .option('--no-resource-indicator', 'only if the authorization server refuses it')
    .option('--require-provider <slug>', "send it each caller's token at this provider");

/** The client secret, unless none is wanted or the stored one stays. */
export function clientSecretOf(cli: Cli, options: ClientOptions) {
  const { clientId, clientSecretEnv, keepClientSecret, tokenMethod } = options;
  const isImplied = clientId !== undefined && !keepClientSecret && tokenMethod !== 'none';
  if (!isImplied && clientSecretEnv === undefined) return undefined;
  return cli.secret('the client secret', clientSecretEnv);
}

const describesClient = ({ tokenMethod, clientSecretEnv, keepClientSecret }: ClientOptions) =>
  hasAny({ tokenMethod, clientSecretEnv, keepClientSecret });

async function clientOf(cli: Cli, options: OAuthOptions) {
  const { oauthClient, oauthProvider: provider, clientId, tokenMethod } = options;
  if (clientId !== undefined) {
    const clientSecret = await clientSecretOf(cli, options);
    return { source: 'entered', clientId, clientSecret, tokenMethod } as const;
  }
  if (describesClient(options)) throw usageError("Give the client's id too, with --client-id.");
  return provider === undefined
    ? oauthClient && AUTOMATIC[oauthClient]
    : ({ source: 'provider', provider } as const);
}

/** A server's `auth` and `userAuthorization`. What the options don't mention is left out. */
export async function oauthSettingsOf(cli: Cli, options: OAuthOptions): Promise<ServerEdit> {
  const { oauth, scope, requireProvider: provider, allowUnlistedScopes } = options;
  const scopes = scope === false ? [] : scope?.flatMap((each) => each.trim().split(/\s+/));
  const userAuthorization =
    provider === false ? null : provider === undefined ? undefined : { provider, scopes };
  const requests = { allowUnlistedScopes, sendResourceIndicator: options.resourceIndicator };
  if (oauth) {
    const client = await clientOf(cli, options);
    return { auth: { mode: 'oauth', client, scopes, ...requests }, userAuthorization };
  }
  const client = options.oauthClient ?? options.oauthProvider ?? options.clientId;
  if (client !== undefined || describesClient(options) || hasAny(requests)) {
    throw usageError('The options for an OAuth client and its requests need --oauth too.');
  }
  if (scopes && !provider) throw usageError('--scope needs --oauth or --require-provider.');
  return { auth: oauth === false ? { mode: 'none' } : undefined, userAuthorization };
}
