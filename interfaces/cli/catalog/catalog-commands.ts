import type { CatalogDetail, CatalogEntry, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { notFound } from '../exit.js';
import { kindOption, limitOption, type Command } from '../options.js';
import { fields, plainColumns, table, type Columns } from '../output/table.js';
import { indent, paint, shortHash, type Line } from '../output/text.js';
import { blockedSince } from '../servers/block-commands.js';
import { summaryOf } from '../servers/server-lines.js';

const NO_MATCH = 'Nothing in the catalog matches.';

const COLUMNS: Columns<CatalogEntry> = {
  ...plainColumns('server', 'kind', 'name'),
  fingerprint: ({ fingerprint }) => shortHash(fingerprint),
  description: (entry) => [
    entry.trouble ? paint('red', `[${entry.trouble.label}] `) : '',
    summaryOf(entry) ?? '',
  ],
};

const GATEWAY_COLUMNS: Columns<CatalogDetail['gateways'][number]> = {
  gateway: ({ slug }) => slug,
  team: ({ team }) => team ?? '(platform)',
  'you may use': ({ mayUse }) => mayUse,
  url: ({ url }) => url,
};

function askLine({ team, mayManage, people }: CatalogDetail['ask'][number]) {
  const names = people.map(({ name, email }) => (email ? `${name} <${email}>` : name));
  const who = mayManage ? 'you' : names.join(', ') || 'nobody at present';
  return `${team ? `For the team ${team}` : 'For the platform'}: ${who}`;
}

function detailLines(detail: CatalogDetail): Line[] {
  const { server, serverName, team, trouble, gateways, ask } = detail;
  const toGetIt = ['', 'You may use no gateway that serves it. Who can give you one:'];
  return [
    ...fields({
      'Name to call': detail.kind === 'instructions' ? undefined : detail.listedAs,
      Kind: detail.kind,
      Description: summaryOf(detail),
      Server: `${server} (${serverName})`,
      Team: `${team.slug} (${team.name})`,
      Trouble: trouble && paint('red', `${trouble.message} ${trouble.remedy}`),
      Fingerprint: detail.fingerprint,
    }),
    ...(gateways.length > 0 ? ['', ...table(gateways, GATEWAY_COLUMNS)] : []),
    ...(gateways.some(({ mayUse }) => mayUse) ? [] : [...toGetIt, ...indent(ask.map(askLine))]),
  ];
}

async function showBest(cli: Cli, query: Input<'/catalog'>) {
  const [best] = (await cli.api.get('/catalog', { ...query, limit: 1 })).items;
  if (best === undefined) throw notFound(NO_MATCH);
  const { server, kind, name } = best;
  cli.show(await cli.api.get('/catalog/capability', { server, kind, name }), detailLines);
}

async function list(cli: Cli, query: Input<'/catalog'>) {
  const { items, total, indexing, blocks } = await cli.api.whole('/catalog', query);
  cli.showList(items, COLUMNS, NO_MATCH);
  if (total > items.length) cli.terminal.note([`These are the first ${items.length} of ${total}.`]);
  cli.terminal.note(blocks.map(blockedSince));
  if (indexing) cli.terminal.note(['New approvals are still being indexed, so more may match.']);
}

export function catalogCommands(program: Command, cli: Cli) {
  program
    .define('catalog [words...]', 'search the approved capabilities, best match first')
    .option('--server <slug>', "only this server's")
    .option('--show', 'show the best match: its name to call, its gateways, and whom to ask')
    .addOption(kindOption())
    .addOption(limitOption(Infinity).default(Infinity, 'all'))
    .examples(
      'catalog search tickets',
      'catalog --server docs --kind tool',
      'catalog docs__search --show',
    )
    .action((words: string[], { show, ...filter }: Input<'/catalog'> & { show?: boolean }) =>
      (show ? showBest : list)(cli, { ...filter, q: words.join(' ') || undefined }),
    );
}
