import type { CapabilityKind, CapabilityRef } from '../../../domain/capability/capability.js';
import { blockedInWords } from '../../client/release-words.js';
import type { Block, BlockImpact, Server } from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import { notFound, usageError } from '../exit.js';
import { kindOption, type Command } from '../options.js';
import { plainColumns, table, type Columns } from '../output/table.js';
import { count, indent, paint, shortId, shortTime, type Line } from '../output/text.js';
import { capabilityNamed, requireNameForKind } from '../review/review-pages.js';
import { byline } from './server-lines.js';

const COLUMNS: Columns<Block> = {
  id: ({ id }) => shortId(id),
  blocks: blockedInWords,
  set: (block) => byline(block) + (block.isInherited ? ', on an earlier server of this URL' : ''),
  'lifted by': ({ byPlatform }) => (byPlatform ? 'a platform admin' : 'a team or platform admin'),
  note: ({ note }) => note,
};

function impactLines(what: string, impact: BlockImpact): Line[] {
  const { listed, gateways, others = 0, twins, callers, calls = 0 } = impact;
  const unseen = others > 0 ? `, and on ${others} that you may not read` : '';
  return [
    `Blocking ${what} stops ${count(listed, 'listed capability', 'listed capabilities')} on ${count(gateways.length, 'gateway')}${unseen}, and cuts calls under way.`,
    ...(gateways.length > 0
      ? indent(
          table(gateways, { gateway: ({ slug }) => slug, ...plainColumns('team', 'capabilities') }),
        )
      : []),
    ...(callers ? [`It had ${count(calls, 'call')} since ${shortTime(impact.since)}.`] : []),
    ...(callers?.length
      ? indent(table(callers, { caller: ({ name, id }) => name ?? id, ...plainColumns('calls') }))
      : []),
    ...(twins.length > 0
      ? [paint('yellow', `It does not reach these servers at the same URL: ${twins.join(', ')}.`)]
      : []),
  ];
}

/** Says what a block stops, and sets it. It does not wait for read models that cannot say. */
export async function block(
  cli: Cli,
  slug: string,
  capability: CapabilityRef | undefined,
  note: string,
) {
  await cli.api.get('/servers/{slug}/block-impact', { slug, ...capability }).then(
    (impact) => cli.terminal.note(impactLines(blockedInWords({ capability }), impact)),
    (error: unknown) => {
      if (!(error instanceof ApiError) || error.problem.status < 500) throw error;
      cli.terminal.note([`What this stops is not known: ${error.message}`]);
    },
  );
  return cli.api.post('/servers/{slug}/blocks', { slug, body: { capability, note } });
}

export const blockedLine = (slug: string, set: Block) =>
  `Blocked ${blockedInWords(set)} on every gateway. To undo that: mcp-ledger blocks lift ${slug} ${shortId(set.id)}`;

export const blockedSince = (block: Pick<Block, 'capability' | 'at'> & { server: string }) =>
  paint(
    'red',
    `Blocked since ${shortTime(block.at)}, of ${block.server}: ${blockedInWords(block)}.`,
  );

/** Says, after a rejection, that this alone does not stop a team's own gateways. */
export function offerBlock(cli: Cli, { slug, ownServers, blocks }: Server, name = '') {
  if (ownServers === 'approved' || blocks.some(({ capability }) => !capability)) return;
  cli.terminal.note([
    `Its team's own gateways still serve it. To stop that: mcp-ledger blocks add ${slug}${name} --note TEXT`,
  ]);
}

interface AddOptions {
  readonly kind?: CapabilityKind;
  readonly note: string;
  readonly dryRun?: boolean;
}

async function add(
  cli: Cli,
  slug: string,
  name: string | undefined,
  { kind, note, dryRun }: AddOptions,
) {
  requireNameForKind(name, kind);
  // With its kind, a name need not be listed yet. Without, a misspelt one is refused.
  const capability =
    name === undefined ? undefined : kind ? { kind, name } : await capabilityNamed(cli, slug, name);
  if (!dryRun)
    return cli.show(await block(cli, slug, capability, note), (set) => [blockedLine(slug, set)]);
  const impact = await cli.api.get('/servers/{slug}/block-impact', { slug, ...capability });
  cli.show(impact, () => impactLines(blockedInWords({ capability }), impact));
}

async function lift(cli: Cli, slug: string, prefix: string) {
  const { items } = await cli.api.get('/servers/{slug}/blocks', { slug });
  const [found, other] = items.filter(({ id }) => prefix !== '' && id.startsWith(prefix));
  if (found === undefined)
    throw notFound(
      `${slug} has no block ${prefix}.`,
      `To see them: mcp-ledger blocks list ${slug}`,
    );
  if (other) throw usageError(`${prefix} fits several blocks. --json has whole ids.`);
  await cli.api.delete('/servers/{slug}/blocks/{id}', { slug, id: found.id });
  cli.show({ lifted: found.id }, () => [`Lifted a block on ${blockedInWords(found)}.`]);
}

export function blockCommands(program: Command, cli: Cli) {
  const blocks = program.define(
    'blocks',
    'stop a capability or a server on every gateway, at once',
  );

  blocks
    .define('add <server> [name]', 'block one capability or, without a name, the whole server')
    .requiredOption('--note <text>', 'why')
    .addOption(kindOption())
    .option('--dry-run', 'say what this would stop, and change nothing')
    .examples('blocks add db drop_table --note "It drops without asking"')
    .action(add.bind(null, cli));

  blocks.define('list <server>', "list a server's blocks").action(async (slug: string) => {
    cli.showList(
      (await cli.api.get('/servers/{slug}/blocks', { slug })).items,
      COLUMNS,
      'No blocks.',
    );
  });

  blocks.define('lift <server> <id>', 'lift a block').action(lift.bind(null, cli));
}
