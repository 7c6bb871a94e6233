import { InvalidArgumentError, Option } from 'commander';
import { GROUP_ID_LENGTH } from '../../../domain/review/differences.js';
import { RISKS } from '../../../domain/review/risk.js';
import type { ChangesPage, GroupsPage, Impact, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT } from '../exit.js';
import { kindOption, repeated, wholeNumber, type Command } from '../options.js';
import { fields, plainColumns, table } from '../output/table.js';
import { count, indent, paint, shortTime, type Line } from '../output/text.js';
import { printAgainstReleases } from '../releases/from-release.js';
import { reviewedLines } from '../servers/allowance-lines.js';
import { block, blockedLine, offerBlock } from '../servers/block-commands.js';
import { accept, SETTINGS_TITLE, unaccept } from './accept.js';
import { changeLines, refText, riskCounts, settingsLines } from './review-lines.js';
import {
  briefOption,
  changeNamed,
  changesNamed,
  fullOption,
  openList,
  reviewed,
  showWhole,
  viewOf,
  type Naming,
} from './review-pages.js';

type ImpactOptions = Input<'/servers/{slug}/impact'>;
type RejectOptions = Naming & { note: string; block?: boolean };
type ChangesOptions = Input<'/servers/{slug}/changes'> & {
  each?: boolean;
  brief?: boolean;
  full?: boolean;
};

function groupId(value: string, earlier?: string[]) {
  const isId = /^[\da-f]{4,}$/.test(value) && value.length <= GROUP_ID_LENGTH;
  if (isId) return repeated(value, earlier);
  throw new InvalidArgumentError('It must be a group\'s id, as "changes" shows it.');
}

const revisionOption = (help: string) =>
  new Option('--revision <revision>', `from "changes": ${help}`).argParser(wholeNumber);

const nextSteps = (slug: string, { status, revision, digest, byTeam }: ChangesPage | GroupsPage) =>
  status === 'pending'
    ? fields({
        'Approve all this': `mcp-ledger approve ${slug} --digest ${digest}`,
        Reject: `mcp-ledger reject ${slug} --note TEXT`,
      })
    : fields({
        'Decide one by one': `mcp-ledger accept ${slug}`,
        'Accept some': `mcp-ledger accept ${slug} --revision ${revision} --group ID --group ID`,
        'Reject one': byTeam ? undefined : `mcp-ledger reject-change ${slug} NAME --note TEXT`,
      });

const UNREAD = 'It has not been read at its present URL, so what it lists there is not known.';

async function changes(cli: Cli, slug: string, name: string | undefined, options: ChangesOptions) {
  const { kind, at } = options;
  const byGroup = !options.each && name === undefined && kind === undefined;
  if (name !== undefined) await changeNamed(cli, slug, name, { kind, at });
  const { first, items } = await (byGroup
    ? openList(cli, '/servers/{slug}/changes/groups', { slug, at, accepted: 'true' })
    : openList(cli, '/servers/{slug}/changes', { slug, name, kind, at }));
  if (cli.json) return showWhole(cli, first, items);
  const { total, status, revision, risks, settings, earlierRejection } = first;
  const { print, note } = cli.terminal;
  const isLatest = revision === first.latestRevision;
  const server = isLatest ? await cli.api.get('/servers/{slug}', { slug }) : undefined;
  const releases = (server?.waitingReleases ?? []).map(
    ({ id, label }) => `The release ${label} waits: mcp-ledger releases approve ${slug} ${id}`,
  );
  note(releases);
  if (total === 0 && status !== 'pending') {
    const why = status === 'published' || first.byTeam ? '' : `, as it is ${status}`;
    return note([
      `Nothing ${releases.length > 0 ? 'else ' : ''}of ${slug} waits for review${why}.`,
    ]);
  }
  const view = viewOf(cli, options);
  const what = byGroup ? count(total, 'group of edits', 'groups of edits') : count(total, 'change');
  const found = total > 0 ? `${what} (${riskCounts(risks)})` : 'no unapproved definition';
  print([paint('bold', `${slug} at revision ${revision}: ${found}`), '']);
  if (server && !server.readAt) print([paint('yellow', UNREAD), '']);
  if (earlierRejection) print([...fields({ 'Rejected earlier because': earlierRejection }), '']);
  const allowed = server && status === 'pending' ? reviewedLines(server) : [];
  if (allowed.length > 0) print([...allowed, '']);
  print(settingsLines(SETTINGS_TITLE, settings, view));
  await printAgainstReleases(cli, { slug, at: revision }, items, view);
  const isSettled = status === 'published' && server?.undecidedChanges === 0;
  if (isSettled) note(['Nothing waits for a reviewer: what is left is rejected.']);
  else if (isLatest) note(nextSteps(slug, first));
}

async function rejectChanges(cli: Cli, slug: string, names: string[], options: RejectOptions) {
  const { changes } = await changesNamed(cli, slug, names, options);
  for (const { kind, name } of options.block ? changes : []) {
    cli.terminal.note([blockedLine(slug, await block(cli, slug, { kind, name }, options.note))]);
  }
  const body = { capabilities: changes.map(reviewed), note: options.note };
  const server = await cli.api.post('/servers/{slug}/changes/reject', { slug, body });
  cli.show(server, () =>
    changes.map(
      (change) =>
        `Rejected the change to ${refText(change)}. It stays out of the catalog, and the team ${server.team} sees the note.`,
    ),
  );
  if (!options.block) offerBlock(cli, server, ' NAME');
}

/** Overrides the rejections that are shown now, or that stood at the revision that is named. */
async function override(cli: Cli, slug: string, names: string[], options: Naming) {
  const { page, changes } = await changesNamed(cli, slug, names, options);
  const capabilities = changes.map((change) => {
    if (change.rejection) return { ...reviewed(change), rejection: change.rejection.id };
    const message = `The change to ${refText(change)} is not rejected.`;
    throw new CliError(EXIT.conflict, message, `Approve it with: mcp-ledger accept ${slug} NAME`);
  });
  const rejections = count(changes.length, 'rejection');
  if (options.revision === undefined) {
    cli.preview(changes.flatMap((change) => changeLines(change, viewOf(cli))));
    await cli.confirm(`Override ${rejections}, and approve?`, `--revision ${page.revision}`);
  }
  const server = await cli.api.post('/servers/{slug}/overrides', { slug, body: { capabilities } });
  cli.show(server, () => [`Overrode ${rejections}: approved ${changes.map(refText).join(', ')}.`]);
}

const EFFECTS = {
  withheld: paint('yellow', 'withheld until approved'),
  served: paint('cyan', 'served already, to its own team'),
};

function impactLines(slug: string, impact: Impact): Line[] {
  const { gateways, callers, calls = 0 } = impact;
  if (impact.changes === 0) return [`Nothing of ${slug} waits for review.`];
  const since = `since ${shortTime(impact.since)}`;
  const gatewayTable = table(gateways, {
    gateway: (gateway) => gateway.slug,
    team: ({ team }) => team,
    changes: ({ capabilities }) => capabilities,
    effect: ({ effect }) => EFFECTS[effect],
  });
  const callerTable = table(callers ?? [], {
    caller: ({ name, id }) => name ?? id,
    ...plainColumns('type', 'calls'),
  });
  return [
    `${count(impact.changes, 'pending change')} of ${slug}, in ${count(gateways.length, 'gateway')} that you may read.`,
    ...(gateways.length > 0 ? indent(gatewayTable) : []),
    '',
    callers
      ? `${count(calls, 'call')} of what changed, ${since}.`
      : 'You may read no call records.',
    ...(callers?.length ? indent(callerTable) : []),
  ];
}

export function reviewCommands(program: Command, cli: Cli) {
  program
    .command('changes <server> [name]')
    .description('show what is pending against what was approved, each new sentence once')
    .option('--each', 'go by capability, not by edit')
    .addOption(kindOption())
    .addOption(briefOption())
    .addOption(fullOption())
    .option('--at <moment>', 'what was pending at a revision, or a time')
    .examples('changes docs', 'changes docs search_pages', 'changes docs --each --brief')
    .action(changes.bind(null, cli));

  program
    .command('accept <server> [names...]')
    .description('approve pending changes, by name or by accepting their edits')
    .option('--group <id>', 'this group of edits; may be repeated', groupId)
    .choice('--up-to <risk>', 'every group of at most this risk', RISKS)
    .exclusive('--all', 'every group', 'upTo', 'group')
    .addOption(kindOption())
    .addOption(revisionOption('approve exactly what stood then, without asking'))
    .examples(
      'accept docs',
      'accept docs search_pages',
      'accept docs --up-to normal',
      'accept docs --revision 57 --group 3f9a01c2 --group 77d0be41',
    )
    .action(accept.bind(null, cli));

  program
    .command('unaccept <server>')
    .description('undo the acceptance of edits, where it has approved nothing yet')
    .option('--group <id>', 'this group of edits; may be repeated', groupId)
    .exclusive('--all', 'every accepted group', 'group')
    .examples('unaccept docs --group 3f9a01c2')
    .action(unaccept.bind(null, cli));

  program
    .command('reject-change <server> <names...>')
    .description('reject pending changes, all or none, and leave the rest of the server as it is')
    .requiredOption('--note <text>', 'why, for its team')
    .addOption(kindOption())
    .option('--block', "also block each by name, on its team's own gateways too")
    .addOption(revisionOption('reject only the version that stood then'))
    .examples('reject-change docs search_pages --note "Remove the URL"')
    .action(rejectChanges.bind(null, cli));

  program
    .command('override <server> <names...>')
    .description('show rejected changes with their notes, and approve them all the same')
    .addOption(kindOption())
    .addOption(revisionOption('override exactly the rejections that stood then, without asking'))
    .examples('override docs search_pages')
    .action(override.bind(null, cli));

  program
    .command('impact <server> [name]')
    .description('list the gateways and recent callers that pending changes affect')
    .addOption(kindOption())
    .option('--days <days>', 'how far back to look for calls, 1 to 90', wholeNumber, 7)
    .examples('impact docs', 'impact docs search_pages --days 30')
    .action(async (slug: string, name: string | undefined, { kind, days }: ImpactOptions) => {
      if (name !== undefined) await changeNamed(cli, slug, name, { kind });
      const impact = await cli.api.get('/servers/{slug}/impact', { slug, name, kind, days });
      cli.show(impact, () => impactLines(slug, impact));
    });
}
