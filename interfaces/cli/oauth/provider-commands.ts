import type { Body, Provider } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { requireChange, type Command } from '../options.js';
import { fields, type Columns } from '../output/table.js';
import {
  clientSecretOf,
  keepSecretOption,
  withClient,
  type ClientOptions,
} from './oauth-options.js';

type PlainSettings = Pick<Provider, 'name' | 'authorizationUrl' | 'tokenUrl' | 'sendsIssuer'>;

interface ProviderOptions extends Partial<PlainSettings>, ClientOptions {
  readonly yes?: boolean;
  /** These two are false for their --no- forms. */
  readonly revocationUrl?: string | false;
  readonly issuer?: string | false;
}

const COLUMNS: Columns<Provider> = {
  provider: ({ slug }) => slug,
  name: ({ name }) => name,
  'authorization url': ({ authorizationUrl }) => authorizationUrl,
  servers: ({ servers }) => servers.join(', ') || undefined,
};

const providerLines = (provider: Provider) =>
  fields({
    Provider: `${provider.slug} (${provider.name})`,
    'Authorization URL': provider.authorizationUrl,
    'Token URL': provider.tokenUrl,
    'Revocation URL': provider.revocationUrl,
    Issuer: provider.issuer,
    'Sends its issuer': provider.sendsIssuer,
    'Client ID': provider.clientId,
    'Token method': provider.tokenMethod,
    'Secret stored': provider.secretSet,
    'Callback URL': provider.callbackUrl,
    'Used by': provider.servers.join(', ') || undefined,
  });

const withSettings = (command: Command) =>
  withClient(command)
    .option('--name <name>', 'its name, for people')
    .option('--authorization-url <url>', 'where people sign in')
    .option('--token-url <url>', 'its token endpoint')
    .option('--revocation-url <url>', 'its revocation endpoint, if it has one')
    .option('--issuer <url>', 'the iss that its answers may name')
    .option('--sends-issuer', 'refuse an answer that names no iss');

async function settingsOf(cli: Cli, options: ProviderOptions) {
  const { clientSecretEnv, keepClientSecret, yes, revocationUrl, issuer, ...plain } = options;
  return {
    ...plain,
    revocationUrl: revocationUrl === false ? null : revocationUrl,
    issuer: issuer === false ? null : issuer,
    clientSecret: await clientSecretOf(cli, options),
  };
}

async function edit(cli: Cli, slug: string, options: ProviderOptions) {
  const settings = await settingsOf(cli, options);
  requireChange(settings);
  const before = await cli.api.get('/providers/{slug}', { slug });
  const signsOut = (['clientId', 'authorizationUrl', 'tokenUrl'] as const).some(
    (field) => (settings[field] ?? before[field]) !== before[field],
  );
  if (signsOut && before.servers.length > 0) {
    await cli.confirm(`Sign everyone out of ${before.servers.join(', ')}?`);
  }
  cli.show(await cli.api.patch('/providers/{slug}', { slug, body: settings }), providerLines);
}

export function providerCommands(program: Command, cli: Cli) {
  const providers = program.define('providers', 'OAuth apps that servers can use');

  providers
    .define('list', 'list the providers')
    .action(async () => cli.showList(await cli.api.list('/providers'), COLUMNS, 'No providers.'));

  withSettings(providers.define('add <slug>', 'add a provider'))
    .examples(
      'providers add forge --authorization-url https://forge.example.com/authorize --token-url https://forge.example.com/token --client-id app < secret.txt',
    )
    .action(async (slug: string, options: ProviderOptions) => {
      // If a required setting is missing, the API's refusal names it.
      const body = { name: slug, ...(await settingsOf(cli, options)), slug } as Body<'/providers'>;
      cli.show(await cli.api.post('/providers', { body }), providerLines);
    });

  providers.define('show <provider>', "show a provider's settings").action(async (slug: string) => {
    cli.show(await cli.api.get('/providers/{slug}', { slug }), providerLines);
  });

  withSettings(providers.command('edit <provider>'))
    .description('change a provider; another client id or URL signs everyone out')
    .option('--no-revocation-url', 'remove its revocation endpoint')
    .option('--no-issuer', 'remove its issuer')
    .option('--no-sends-issuer', 'accept an answer that names no iss')
    .addOption(keepSecretOption())
    .confirms()
    .action(edit.bind(null, cli));

  providers
    .define('delete <provider>', 'delete a provider that no server uses')
    .confirms()
    .action(async (slug: string) => {
      await cli.confirm(`Delete the provider ${slug} and its secret?`);
      await cli.api.delete('/providers/{slug}', { slug });
      cli.show({ deleted: slug }, () => [`Deleted ${slug}.`]);
    });
}
