import { same } from '../../../domain/changes.js';
import { twinWarning } from '../../../domain/import/twins.js';
import { SERVER_LIMITS } from '../../../domain/server/settings.js';
import type { Input, Refresh, Server, ServerEdit } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, notFound } from '../exit.js';
import {
  keepSecretOption,
  oauthSettingsOf,
  withOAuth,
  type OAuthOptions,
} from '../oauth/oauth-options.js';
import { kindOption, repeated, requireChange, wholeNumber, type Command } from '../options.js';
import { indent, paint } from '../output/text.js';
import { suggestionLines } from './allowance-lines.js';
import {
  allowancesOf,
  editsEntries,
  withAllowances,
  withAllowancesOff,
  type AllowanceOptions,
} from './allowance-options.js';
import type { ImportOptions } from './import.js';
import {
  editsSecrets,
  secretsOf,
  withSecrets,
  withSecretsOff,
  type SecretOptions,
} from './secret-options.js';
import {
  CAPABILITY_COLUMNS,
  definitionLines,
  redirectLines,
  refreshLines,
  SERVER_COLUMNS,
  serverLines,
} from './server-lines.js';

type PlainSettings = Pick<ServerEdit, 'name' | 'url' | 'description' | 'driftWatch'>;

interface SettingOptions extends PlainSettings, OAuthOptions, SecretOptions, AllowanceOptions {
  readonly timeout?: number;
  readonly identityToken?: boolean;
  readonly enable?: boolean;
  readonly disable?: boolean;
}

type AddOptions = SettingOptions & { readonly team: string };
type CapabilityOptions = Input<'/servers/{slug}/capabilities'> & { readonly full?: boolean };

const TIMEOUT = SERVER_LIMITS.timeoutSeconds;

const withBasics = (command: Command) =>
  command
    .option('--name <name>', 'its name, for people')
    .option('--description <text>', 'shown in the catalog')
    .option(
      '--timeout <seconds>',
      `for one exchange, ${TIMEOUT.min} to ${TIMEOUT.max}`,
      wholeNumber,
    )
    .option('--identity-token', "send it each caller's signed identity")
    .option('--no-identity-token', 'send no identity, as for a server outside your company')
    .option('--drift-watch', 'have scheduled checks look for changed definitions')
    .option('--no-drift-watch', 'notice changes only on a refresh')
    .option('--disable', 'turn it off: no checks, no calls');

const withSettings = (command: Command) =>
  withAllowances(withOAuth(withSecrets(withBasics(command))));

/** Reads any secrets, once, and gives the settings that the options make of a server's own. */
async function settingsOf(cli: Cli, options: SettingOptions) {
  const { auth, userAuthorization } = await oauthSettingsOf(cli, options);
  const authOf = await secretsOf(cli, options);
  return (current?: Server) => ({
    name: options.name,
    url: options.url,
    description: options.description,
    timeoutSeconds: options.timeout,
    sendIdentityToken: options.identityToken,
    driftWatch: options.driftWatch,
    enabled: options.disable ? false : options.enable,
    auth: authOf(current?.auth) ?? auth,
    userAuthorization,
    ...allowancesOf(options, current),
  });
}

/** An OAuth server that waits for its reader has not failed: there is a step to take. */
function readingLines({ slug, enabled, readerLapse }: Server, refresh: Refresh | undefined) {
  if (enabled && readerLapse)
    return [`To read its capabilities, run: mcp-ledger authorize ${slug}`];
  return refresh
    ? [
        ...refreshLines(refresh, slug),
        ...suggestionLines(slug, refresh.ok ? refresh.suggestions : []),
      ]
    : [];
}

async function add(cli: Cli, slug: string, url: string, options: AddOptions) {
  const body = { ...(await settingsOf(cli, options))(), slug, url, name: options.name ?? slug };
  const answer = await cli.terminal.progress(`Reading ${slug}`, () =>
    cli.api.post('/teams/{team}/servers', { team: options.team, body }),
  );
  const { server, refresh, twin } = answer;
  cli.show(answer, () => [
    `Registered ${slug}, private to the team ${server.team}.`,
    ...(twin ? [paint('yellow', twinWarning(twin))] : []),
    ...readingLines(server, refresh),
  ]);
  if (!refresh.ok && server.enabled && !server.readerLapse) cli.failed = true;
}

async function edit(cli: Cli, slug: string, options: SettingOptions) {
  const settingsFor = await settingsOf(cli, options);
  // The API replaces a whole list, so the entries that the options don't name are read first.
  const addsToLists = editsSecrets(options) || editsEntries(options);
  const wanted = async () =>
    settingsFor(addsToLists ? await cli.api.get('/servers/{slug}', { slug }) : undefined);
  if (!addsToLists) requireChange(settingsFor());
  await cli.holdTo('/servers/{slug}', slug);
  const settings = await wanted();
  const { effects } = await cli.api.post('/servers/{slug}/edit-preview', { slug, body: settings });
  // A reading alone needs no consent, so a script can replace a key without --yes.
  if (effects.some(({ code }) => code !== 'reads_again')) {
    cli.preview(['If this is saved:', ...indent(effects.map(({ message }) => message))]);
    await cli.confirm(`Save the change to ${slug}?`);
    if (!same(settings, await wanted())) {
      const message = `Somebody else has changed ${slug} meanwhile, so nothing was saved.`;
      throw new CliError(EXIT.conflict, message, 'Run the command again.');
    }
  }
  const answer = await cli.terminal.progress(`Saving ${slug}`, () =>
    cli.api.patch('/servers/{slug}', { slug, body: settings }),
  );
  const { server, refresh } = answer;
  cli.show(answer, () => [`Saved ${slug}.`, ...readingLines(server, refresh)]);
  // A script that only replaces a key succeeds even while the server is down.
  const needsReading = settings.url !== undefined || settings.enabled !== undefined;
  if (needsReading && refresh?.ok === false && !server.readerLapse) cli.failed = true;
}

async function capabilities(cli: Cli, slug: string, names: string[], options: CapabilityOptions) {
  const { full, ...query } = options;
  const all = await cli.api.list('/servers/{slug}/capabilities', { ...query, slug });
  const missing = names.find((name) => !all.some((each) => each.name === name));
  if (missing !== undefined) throw notFound(`${slug} has no capability named "${missing}".`);
  const chosen = all.filter(({ name }) => names.length === 0 || names.includes(name));
  if (full || names.length > 0) cli.show(chosen, () => chosen.flatMap(definitionLines));
  else cli.showList(chosen, CAPABILITY_COLUMNS, 'No capabilities.');
}

export function serverCommands(program: Command, cli: Cli) {
  const servers = program.define('servers', 'register, list, edit and delete servers');

  withSettings(servers.command('add').requiredOption('--team <slug>', 'the team that owns it'))
    .description('register a server and read its capabilities')
    .argument('<slug>', 'its short, permanent name; tools are served as slug__tool')
    .argument('<url>', 'its Streamable HTTP endpoint')
    .examples(
      'servers add docs https://docs.example.com/mcp --team platform',
      'servers add crm https://crm.example.com/mcp --team sales --header X-API-Key < key.txt',
      'servers add forge https://forge.example.com/mcp --team platform --oauth --scope repo',
      'servers add browser https://browser.example.com/mcp --team qa --session per_client',
      'servers add logs https://logs.example.com/mcp --team ops --query toolsets=search --secret-header X-API-Key=API_KEY --secret-header X-App-Key=APP_KEY',
    )
    .action(add.bind(null, cli));

  servers
    .define('list', 'list the servers that you may read')
    .option('--team <slug>', "only this team's")
    .option('--status <status>', 'private, pending, published or rejected')
    .action(async (query: Input<'/servers'>) =>
      cli.showList(await cli.api.list('/servers', query), SERVER_COLUMNS, 'No servers.'),
    );

  servers
    .define('show <server>', "show a server's settings, status and health")
    .action(async (slug: string) =>
      cli.show(await cli.api.get('/servers/{slug}', { slug }), (server) => [
        ...serverLines(server),
        ...redirectLines(slug, server.health?.error),
        ...suggestionLines(slug, server.suggestions),
      ]),
    );

  const editing = servers.command('edit <server>').option('--url <url>', 'its endpoint');
  withSecretsOff(withAllowancesOff(withSettings(editing)))
    .description('change settings, after showing any side effects')
    .exclusive('--enable', 'turn it on again', 'disable')
    .addOption(keepSecretOption())
    .option('--no-oauth', "leave OAuth mode, and delete people's connections")
    .option('--no-require-provider', "stop sending it callers' provider tokens")
    .confirms()
    .examples(
      'servers edit docs --url https://docs.example.com/v2/mcp',
      'servers edit crm --header X-API-Key --header-value-env CRM_KEY --yes',
      'servers edit docs --instructions --no-apps --max-message-bytes 8MiB',
    )
    .action(edit.bind(null, cli));

  servers
    .define('delete <server>', 'delete a server; its audit entries and call records are kept')
    .confirms()
    .action(async (slug: string) => {
      await cli.holdTo('/servers/{slug}', slug);
      const { status, team } = await cli.api.get('/servers/{slug}', { slug });
      const { gateways, others } = await cli.api.get('/servers/{slug}/gateways', { slug });
      const losing = [
        ...gateways.map(({ slug }) => slug),
        ...(others ? [`${others} not yours to read`] : []),
      ];
      const effect = losing.length > 0 ? ` These gateways will lose it: ${losing.join(', ')}.` : '';
      await cli.confirm(`Delete the ${status} server ${slug} of the team ${team}?${effect}`);
      await cli.api.delete('/servers/{slug}', { slug });
      cli.show({ deleted: slug }, () => [`Deleted ${slug}.`]);
    });

  servers
    .command('capabilities <server> [names...]')
    .description('list what a server lists, now or at any past moment')
    .option('--at <moment>', 'a revision, or a time such as 2026-01-31T09:00:00Z')
    .option('--since <moment>', 'only those changed or decided after that moment')
    .addOption(kindOption())
    .option('--full', 'show whole definitions, as naming capabilities does')
    .examples('servers capabilities docs --at 12', 'servers capabilities docs search_pages')
    .action(capabilities.bind(null, cli));

  program
    .command('import')
    .summary("register the remote servers in a client's settings or a server.json")
    .description(
      'Register the remote servers in the settings of Claude, VS Code, Cursor, Windsurf, Gemini ' +
        'or Codex, or in an MCP Registry server.json. It shows a plan first, and is safe to repeat.',
    )
    .argument('<file>', 'the file, or - for stdin')
    .requiredOption('--team <slug>', 'the team that will own them')
    .option('--dry-run', 'show the plan and stop')
    .option('--only <name>', 'only the entry of this name (repeatable)', repeated)
    .option('--prefix <text>', 'put this before each slug')
    .option('--input <name=VARIABLE>', 'fill an input from the environment (repeatable)', repeated)
    .option('--identity-token', "send these servers each caller's name, email and teams")
    .confirms()
    .examples(
      'import ~/.claude.json --team platform',
      'import .vscode/mcp.json --team platform --input api-key=DOCS_API_KEY --yes',
      'import server.json --team platform --dry-run --json',
    )
    .action(async (file: string, options: ImportOptions) =>
      (await import('./import.js')).importFile(cli, file, options),
    );
}
