import { riskiest, type Risk } from '../../../domain/review/risk.js';
import type { Answer, CapabilityKind, EditGroup, GroupsPage } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, notFound, usageError } from '../exit.js';
import { count, paint, shortHash, type Line } from '../output/text.js';
import { changeLines, groupLines, refText, settingsLines } from './review-lines.js';
import { changeNamed, openList, requireNameForKind, viewOf } from './review-pages.js';

type Accepted = Answer<'/servers/{slug}/changes/accept', 'post'>;

export interface AcceptOptions {
  readonly group?: string[];
  readonly upTo?: Risk;
  readonly all?: boolean;
  readonly kind?: CapabilityKind;
  readonly revision?: number;
}

export const SETTINGS_TITLE = 'Settings, since the server was approved';

const WAITING = {
  other_edits: 'has other edits too; accept all of its groups together',
  rejected: 'was rejected; to approve it after all, name it',
} as const;

function outcomeLines({ server, approved, waiting }: Accepted): Line[] {
  const left = server.pendingChanges;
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
    `Approved ${count(approved.length, 'change')} of ${server.slug}. ${left ? `${left} still pending.` : 'None is pending.'}`,
  ];
}

function requirePublished(slug: string, { status }: Pick<GroupsPage, 'status'>) {
  if (status === 'published') return;
  const hint = `A server that waits for review is approved as a whole: mcp-ledger approve ${slug}`;
  const message = `The server "${slug}" is ${status}, and must be published.`;
  throw new CliError(EXIT.conflict, message, status === 'pending' ? hint : undefined);
}

async function byName(cli: Cli, slug: string, names: string[], options: AcceptOptions) {
  await cli.holdTo('/servers/{slug}', slug);
  const { kind, revision } = options;
  const approved = [];
  let at = revision;
  for (const name of new Set(names)) {
    const { page, change } = await changeNamed(cli, slug, name, { kind, at });
    requirePublished(slug, page);
    at = page.revision;
    if (revision === undefined) cli.preview(changeLines(change, viewOf(cli)));
    approved.push({ kind: change.kind, name, fingerprint: change.fingerprint });
  }
  const question = `Approve ${count(approved.length, 'change')}?`;
  if (revision === undefined) await cli.confirm(question, `--revision ${at}`);
  const body = { capabilities: approved };
  const server = await cli.api.post('/servers/{slug}/approvals', { slug, body });
  return { server, approved, waiting: [] };
}

/** Goes through the groups with the reviewer, and gives the ids of those accepted. */
async function oneByOne(cli: Cli, total: number, groups: AsyncIterable<EditGroup>) {
  const ids: string[] = [];
  let shown = 0;
  for await (const group of groups) {
    cli.preview(groupLines(group, viewOf(cli)));
    const answer = await cli.terminal.ask(`(${++shown}/${total}) Accept? [y/N, q to stop here]`);
    cli.preview(['']);
    if (/^q(uit)?$/i.test(answer)) break;
    if (/^y(es)?$/i.test(answer)) ids.push(group.id);
  }
  return ids;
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
  for (const prefix of prefixes) {
    const matches = ids.filter((id) => id.startsWith(prefix)).length;
    if (matches === 0) throw notFound(`No pending group is ${prefix}.`);
    if (matches > 1) throw usageError(`${prefix} fits ${matches} groups. --json has whole ids.`);
  }
  return ids;
}

async function byGroup(cli: Cli, slug: string, options: AcceptOptions, asks: boolean) {
  await cli.holdTo('/servers/{slug}', slug);
  const at = options.revision;
  const { first, items } = await openList(cli, '/servers/{slug}/changes/groups', { slug, at });
  const { revision, total, settings } = first;
  const isReviewed = !asks && options.revision !== undefined;
  requirePublished(slug, first);
  if (total > 0 && !isReviewed) cli.preview(settingsLines(SETTINGS_TITLE, settings, viewOf(cli)));
  const groups = asks ? await oneByOne(cli, total, items) : await picked(cli, items, options);
  if (groups.length === 0) {
    return { server: await cli.api.get('/servers/{slug}', { slug }), approved: [], waiting: [] };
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
