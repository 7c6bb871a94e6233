import type { CapabilityKind, CapabilityStep, TimelineEntry } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { kindOption, limitOption, type Command } from '../options.js';
import { count, indent, paint, shortHash, shortTime, type Line } from '../output/text.js';
import { statusSpan } from '../servers/server-lines.js';
import {
  differenceLines,
  editsLines,
  refText,
  riskSpan,
  settingsLines,
  type View,
} from './review-lines.js';
import {
  briefOption,
  capabilityNamed,
  openList,
  requireNameForKind,
  showWhole,
  viewOf,
} from './review-pages.js';

type Options = { kind?: CapabilityKind; brief?: boolean };
type DiffOptions = Options & { from: string; to: string | undefined; name?: string };
type TimelineOptions = Options & { limit: number; at?: string };

const ENTRIES_SHOWN = 30;

async function diff(cli: Cli, slug: string, { from, to, name, kind, brief }: DiffOptions) {
  const only = name === undefined ? { kind } : await capabilityNamed(cli, slug, name, kind);
  const { first, items } = await openList(cli, '/servers/{slug}/diff', { slug, from, to, ...only });
  if (cli.json) return showWhole(cli, first, items);
  const { total } = first;
  const { print, note } = cli.terminal;
  const settings = name === undefined && kind === undefined ? first.settings : [];
  const moment = (revision: number) =>
    revision < 0 ? 'before its registration' : `revision ${revision}`;
  const span = `${slug} from ${moment(first.from)} to ${moment(first.to)}`;
  if (total + settings.length === 0) return note([`No difference in ${span}.`]);
  const view = viewOf(cli, { brief });
  const differing = count(total, 'capability differs', 'capabilities differ');
  print([paint('bold', `${span}: ${differing}`), '']);
  print(settingsLines('Settings', settings, view));
  for await (const item of items) print(differenceLines(item, view));
}

const whoAndWhen = (
  { at, actor, actorName }: TimelineEntry | CapabilityStep,
  revisions: string,
): Line => [paint('yellow', revisions), paint('dim', `  ${shortTime(at)}  ${actorName ?? actor}`)];

const because = ({ why }: TimelineEntry | CapabilityStep) =>
  why ? [[paint('dim', 'why: '), why]] : [];

function entryLines(slug: string, entry: TimelineEntry): Line[] {
  const { firstRevision, revision, capabilities, counts, type, times } = entry;
  const revisions =
    firstRevision < revision ? `revisions ${firstRevision}-${revision}` : `revision ${revision}`;
  const unnamed = Object.values(counts).reduce((sum, each) => sum + each, -capabilities.length);
  const since = times > 1 ? `, since ${shortTime(entry.firstAt)}` : '';
  const all = `mcp-ledger servers capabilities ${slug} --since ${firstRevision - 1} --at ${revision}`;
  return [
    whoAndWhen(entry, revisions),
    ...indent([
      paint(type === 'QuietRefreshes' ? 'dim' : 'bold', entry.summary + since),
      ...because(entry),
      ...capabilities.map((each) => [statusSpan(each.change), ` ${refText(each)}`]),
      ...(unnamed > 0 ? [`and ${unnamed} more: ${all}`] : []),
    ]),
    '',
  ];
}

const stepLines = (step: CapabilityStep, view: View): Line[] => [
  whoAndWhen(step, `revision ${step.revision}`),
  ...indent([
    [
      paint('bold', step.summary),
      step.risk ? ['  ', riskSpan(step.risk)] : '',
      paint('dim', `  ${shortHash(step.fingerprint)}`),
    ],
    ...because(step),
  ]),
  ...editsLines(step.edits ?? [], [], view),
  '',
];

async function timeline(
  cli: Cli,
  slug: string,
  name: string | undefined,
  options: TimelineOptions,
) {
  const { kind, limit, at } = options;
  requireNameForKind(name, kind);
  function show<Item>(found: Item[], lines: (item: Item) => Line[]) {
    const items = found.slice(0, limit);
    cli.show(items, () => items.flatMap(lines));
    if (found.length > limit)
      cli.terminal.note(['There are earlier entries. Raise --limit to see them.']);
  }
  const asked = { slug, at, limit: limit + 1 };
  if (name === undefined) {
    return show(await cli.api.list('/servers/{slug}/timeline', asked), (entry) =>
      entryLines(slug, entry),
    );
  }
  const ref = await capabilityNamed(cli, slug, name, kind);
  const steps = await cli.api.list('/servers/{slug}/capabilities/timeline', { ...asked, ...ref });
  show(steps, (step) => stepLines(step, viewOf(cli, options)));
}

export function replayCommands(program: Command, cli: Cli) {
  program
    .define('diff', 'compare a server at two moments, riskiest first')
    .argument('<server>')
    .argument('<from>', 'a revision, or a time such as 2026-01-31T09:00:00Z')
    .argument('[to]', 'the same; by default, now')
    .option('--name <name>', 'only this capability')
    .addOption(kindOption())
    .addOption(briefOption())
    .examples('diff docs 12 57', 'diff docs 2026-01-31T09:00:00Z --name search_pages')
    .action((slug: string, from: string, to: string | undefined, options: Options) =>
      diff(cli, slug, { ...options, from, to }),
    );

  program
    .command('timeline <server> [name]')
    .description('show who did what to a server or one capability, newest first')
    .option('--at <moment>', 'only up to a revision, or a time')
    .addOption(kindOption())
    .addOption(briefOption())
    .addOption(limitOption(ENTRIES_SHOWN))
    .examples('timeline docs', 'timeline docs search_pages --at 12')
    .action(timeline.bind(null, cli));
}
