import { riskiest, type Risk } from '../../../domain/review/risk.js';
import type { Answer, EditGroup, GroupsPage } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, notFound, usageError } from '../exit.js';
import { count, paint, shortHash, type Line } from '../output/text.js';
import { pendingText } from '../servers/server-lines.js';
import { changeLines, groupLines, refText, settingsLines } from './review-lines.js';
import {
  changesNamed,
  openList,
  requireNameForKind,
  reviewed,
  viewOf,
  type Naming,
} from './review-pages.js';

type Accepted = Answer<'/servers/{slug}/changes/accept', 'post'>;

export interface AcceptOptions extends Naming {
  readonly group?: string[];
  readonly upTo?: Risk;
  readonly all?: boolean;
}

export const SETTINGS_TITLE = 'Settings, since the server was approved';

const WAITING = {
  other_edits: 'has other edits to go',
  rejected: 'was rejected, and stays out unless you override that',
} as const;

const NOT_KEPT = 'During an upgrade no acceptance is kept: accept all groups of a change together.';

function outcomeLines({ server, approved, waiting, remembered }: Accepted): Line[] {
  const left = pendingText(server);
  return [
    ...approved.map((each) => [
      paint('green', 'approved  '),
      refText(each),
      paint('dim', `  ${shortHash(each.fingerprint)}`),
    ]),
    ...waiting.map((each) => [
      paint('yellow', 'waiting   '),
      `${refText(each)} ${WAITING[each.reason]}`,
    ]),
    ...(remembered === false && waiting.length > 0 ? [paint('yellow', NOT_KEPT)] : []),
    `Approved ${count(approved.length, 'change')} of ${server.slug}. ${left ? `Still out: ${left}.` : 'None is pending.'}`,
  ];
}

function requirePublished(slug: string, { status, byTeam }: Pick<GroupsPage, 'status' | 'byTeam'>) {
  if (status === 'published' || byTeam) return;
  const hint = `A server that waits for review is approved as a whole: mcp-ledger approve ${slug}`;
  const message = `The server "${slug}" is ${status}, and must be published.`;
  throw new CliError(EXIT.conflict, message, status === 'pending' ? hint : undefined);
}

async function byName(cli: Cli, slug: string, names: string[], options: AcceptOptions) {
  const { page, changes } = await changesNamed(cli, slug, names, options);
  requirePublished(slug, page);
  if (options.revision === undefined) {
    cli.preview(changes.flatMap((change) => changeLines(change, viewOf(cli))));
    await cli.confirm(`Approve ${count(changes.length, 'change')}?`, `--revision ${page.revision}`);
  }
  const approved = changes.map(reviewed);
  const body = { capabilities: approved };
  const server = await cli.api.post('/servers/{slug}/approvals', { slug, body });
  return { server, approved, waiting: [], remembered: true };
}

const isDecided = ({ accepted, capabilities }: EditGroup) =>
  accepted !== undefined || capabilities.every(({ rejection }) => rejection);

/** Goes through the open groups with the reviewer, and gives the ids of those accepted. */
async function oneByOne(cli: Cli, total: number, groups: AsyncIterable<EditGroup>) {
  const ids: string[] = [];
  let shown = 0;
  for await (const group of groups) {
    shown++;
    if (isDecided(group)) continue;
    cli.preview(groupLines(group, viewOf(cli)));
    const answer = await cli.terminal.ask(`(${shown}/${total}) Accept? [y/N, q to stop here]`);
    cli.preview(['']);
    if (/^q(uit)?$/i.test(answer)) break;
    if (/^y(es)?$/i.test(answer)) ids.push(group.id);
  }
  return ids;
}

function groupNamed(ids: readonly string[], prefix: string, among: string) {
  const [id, ...others] = ids.filter((each) => each.startsWith(prefix));
  if (id === undefined) throw notFound(`No ${among} group is ${prefix}.`);
  if (others.length === 0) return id;
  throw usageError(`${prefix} fits ${others.length + 1} groups. --json has whole ids.`);
}

/** The ids of the groups that the options pick. They are shown, unless they have been reviewed. */
async function picked(cli: Cli, groups: AsyncIterable<EditGroup>, options: AcceptOptions) {
  const { all, upTo, group: prefixes = [], revision } = options;
  const ids: string[] = [];
  for await (const group of groups) {
    const isMild = upTo !== undefined && riskiest(group, { risk: upTo }) >= 0;
    if (!all && !isMild && !prefixes.some((prefix) => group.id.startsWith(prefix))) continue;
    if (revision === undefined) cli.preview(groupLines(group, viewOf(cli)));
    ids.push(group.id);
  }
  for (const prefix of prefixes) groupNamed(ids, prefix, 'pending');
  return ids;
}

async function byGroup(cli: Cli, slug: string, options: AcceptOptions, asks: boolean) {
  await cli.holdTo('/servers/{slug}', slug);
  const at = options.revision;
  const { first, items } = await openList(cli, '/servers/{slug}/changes/groups', {
    slug,
    at,
    accepted: 'true',
  });
  const { revision, total, settings } = first;
  const isReviewed = !asks && options.revision !== undefined;
  requirePublished(slug, first);
  if (total > 0 && !isReviewed) cli.preview(settingsLines(SETTINGS_TITLE, settings, viewOf(cli)));
  const groups = asks ? await oneByOne(cli, total, items) : await picked(cli, items, options);
  if (groups.length === 0) {
    const server = await cli.api.get('/servers/{slug}', { slug });
    return { server, approved: [], waiting: [], remembered: true };
  }
  const question = `Approve what ${groups.length === 1 ? 'this group covers' : `these ${groups.length} groups cover`}?`;
  if (!isReviewed) await cli.confirm(question, `--revision ${revision}`);
  return cli.api.post('/servers/{slug}/changes/accept', { slug, body: { revision, groups } });
}

/** Approves what the reviewer was shown just now, or what stood at the revision that they name. */
export async function accept(cli: Cli, slug: string, names: string[], options: AcceptOptions) {
  const picksGroups = Boolean(options.all ?? options.upTo ?? options.group);
  if (names.length > 0 && picksGroups) {
    throw usageError('Name capabilities or choose groups, not both.');
  }
  requireNameForKind(names[0], options.kind);
  if (names.length === 0 && !picksGroups && !cli.stdin.isTTY) {
    const hint = 'Name capabilities, or pass --group, --up-to or --all.';
    throw usageError('Without a terminal, say what to accept.', hint);
  }
  const outcome = await (names.length > 0
    ? byName(cli, slug, names, options)
    : byGroup(cli, slug, options, !picksGroups));
  cli.show(outcome, outcomeLines);
}

/** Takes back the acceptance of some groups, or of all. */
export async function unaccept(cli: Cli, slug: string, { group, all }: AcceptOptions) {
  if (!group && !all) throw usageError('Say what to undo, with --group or --all.');
  const { revision } = await cli.api.get('/servers/{slug}', { slug });
  const progress = await cli.api.get('/servers/{slug}/changes/progress', { slug, at: revision });
  const ids = Object.keys(progress.accepted);
  const groups = group?.map((prefix) => groupNamed(ids, prefix, 'accepted')) ?? ids;
  if (groups.length === 0) throw notFound(`No group of ${slug} is accepted.`);
  const body = { revision, groups };
  const outcome = await cli.api.post('/servers/{slug}/changes/undo', { slug, body });
  cli.show(outcome, ({ undone }) => [
    ...undone.map((each) => [paint('yellow', 'open again  '), refText(each)]),
    `Undid ${count(groups.length, 'acceptance')}. What is approved stays approved.`,
  ]);
}
