import { Option } from 'commander';
import { CAPABILITY_KINDS, type CapabilityRef } from '../../../domain/capability/capability.js';
import type * as schemas from '../../api/review/schemas.js';
import { ApiError, path, type Answer, type Page, type Query } from '../api-client.js';
import type { Cli } from '../cli.js';
import { CliError, EXIT, usageError } from '../exit.js';
import type { View } from './review-lines.js';

export type ChangesPage = Answer<typeof schemas.changesPageSchema>;
export type GroupsPage = Answer<typeof schemas.groupsPageSchema>;

const WIDTH = { least: 40, usual: 100, most: 120 } as const;

export const briefOption = () => new Option('--brief', 'say what changed, without the values');

export function viewOf({ terminal }: Cli, { brief }: { brief?: boolean } = {}): View {
  const width = Math.max(WIDTH.least, Math.min(terminal.columns() ?? WIDTH.usual, WIDTH.most));
  return { width, colour: terminal.hasColour(), brief };
}

/** The first page of a list, and its items from there on. A review can be too large to hold. */
export async function openList<P extends Page<unknown>>(cli: Cli, route: string, query: Query) {
  const next = (cursor?: string) =>
    cli.terminal.progress('Comparing', () => cli.api.get<P>(route, { ...query, cursor }));
  const first = await next();
  async function* items(): AsyncGenerator<P['items'][number]> {
    for (let page = first; ; page = await next(page.next)) {
      yield* page.items as P['items'][number][];
      if (!page.next) return;
    }
  }
  return { first, items: items() };
}

/** Under --json: the first page's fields, with the items of all. */
export async function showWhole(cli: Cli, first: Page<unknown>, each: AsyncIterable<unknown>) {
  const items = [];
  for await (const item of each) items.push(item);
  cli.terminal.json({ ...first, items, next: undefined });
}

export function requireNameForKind(name: string | undefined, kind: string | undefined) {
  if (name !== undefined || kind === undefined) return;
  throw usageError('--kind only says which capability a name means.');
}

/** The capability that `name` means. Its kind is needed only where two kinds share the name. */
export async function capabilityNamed(cli: Cli, slug: string, name: string, kind?: string) {
  await cli.api.get(path`/servers/${slug}`);
  const found: CapabilityRef[] = [];
  for (const each of CAPABILITY_KINDS.filter((one) => (kind ?? one) === one)) {
    const ref = { kind: each, name };
    try {
      await cli.api.get(path`/servers/${slug}/capabilities/timeline`, { ...ref, limit: 1 });
      found.push(ref);
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem.status !== 404) throw error;
    }
  }
  return theOne(found, `${slug} has never listed a capability named "${name}".`);
}

function theOne<Ref extends CapabilityRef>([first, second]: readonly Ref[], none: string) {
  if (first === undefined) throw new CliError(EXIT.notFound, none);
  if (second === undefined) return first;
  const both = `"${first.name}" names both a ${first.kind} and a ${second.kind}.`;
  throw usageError(both, 'Say which with --kind.');
}

/** The pending change of one capability, and the revision at which it was read. */
export async function changeNamed(cli: Cli, slug: string, name: string, query: Query) {
  const page = await cli.api.get<ChangesPage>(path`/servers/${slug}/changes`, { ...query, name });
  return { page, change: theOne(page.items, `${slug} has no pending change named "${name}".`) };
}
