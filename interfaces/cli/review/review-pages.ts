import { Option } from 'commander';
import {
  CAPABILITY_KINDS,
  type CapabilityKind,
  type CapabilityRef,
} from '../../../domain/capability/capability.js';
import type {
  Answer,
  Args,
  Change,
  EditGroup,
  Input,
  ItemOf,
  ListRoute,
  Page,
} from '../../client/types.js';
import { ApiError } from '../api-client.js';
import type { Cli } from '../cli.js';
import { notFound, usageError } from '../exit.js';
import { reviewLines, type View } from './review-lines.js';

const WIDTH = { least: 40, usual: 100, most: 120 } as const;

/** A review can be too large to hold, so it is folded about this many characters at a time. */
const FOLDED_AT_ONCE = 8_000_000;

export const fullOption = () =>
  new Option('--full', 'fold nothing: show repeated and unchanged text too').conflicts('brief');

export const briefOption = () => new Option('--brief', 'say what changed, without the values');

export function viewOf(
  { terminal }: Cli,
  { brief, full }: Pick<View, 'brief' | 'full'> = {},
): View {
  const width = Math.max(WIDTH.least, Math.min(terminal.columns() ?? WIDTH.usual, WIDTH.most));
  return { width, colour: terminal.hasColour(), brief, full };
}

/** The first page of a list, and its items from there on. A review can be too large to hold. */
export async function openList<R extends ListRoute, Given extends Input<R>>(
  cli: Cli,
  route: R,
  ...[input]: Args<Given, Input<R>>
) {
  const pages = cli.api.untyped.pages(route, input);
  const next = async () => (await cli.terminal.progress('Comparing', () => pages.next())).value;
  const first = await next();
  async function* items() {
    for (let page = first; page; page = await next()) yield* page.items as ItemOf<R>[];
  }
  return { first: first as Answer<R>, items: items() };
}

/** Prints the items of a review as they arrive. */
export async function printReview(cli: Cli, items: AsyncIterable<Change | EditGroup>, view: View) {
  let [part, size] = [[] as (Change | EditGroup)[], 0];
  for await (const item of items) {
    if (size > FOLDED_AT_ONCE) {
      cli.terminal.print(reviewLines(part, view));
      if (!view.full && !view.brief)
        cli.terminal.print(['From here on, § counts from 1 again.', '']);
      [part, size] = [[], 0];
    }
    part.push(item);
    size += JSON.stringify(item).length;
  }
  cli.terminal.print(reviewLines(part, view));
}

/** Under --json: the first page's fields, with the items of all. */
export async function showWhole(cli: Cli, first: Page, each: AsyncIterable<unknown>) {
  const items = [];
  for await (const item of each) items.push(item);
  cli.terminal.json({ ...first, items, next: undefined });
}

export function requireNameForKind(name: string | undefined, kind: string | undefined) {
  if (name !== undefined || kind === undefined) return;
  throw usageError('--kind only says which capability a name means.');
}

/** The capability that `name` means. Its kind is needed only where two kinds share the name. */
export async function capabilityNamed(cli: Cli, slug: string, name: string, kind?: CapabilityKind) {
  await cli.api.get('/servers/{slug}', { slug });
  const found: CapabilityRef[] = [];
  for (const each of CAPABILITY_KINDS.filter((one) => (kind ?? one) === one)) {
    const ref = { kind: each, name };
    try {
      await cli.api.get('/servers/{slug}/capabilities/timeline', { slug, ...ref, limit: 1 });
      found.push(ref);
    } catch (error) {
      if (!(error instanceof ApiError) || error.problem.status !== 404) throw error;
    }
  }
  return theOne(found, `${slug} has never listed a capability named "${name}".`);
}

function theOne<Ref extends CapabilityRef>([first, second]: readonly Ref[], none: string) {
  if (first === undefined) throw notFound(none);
  if (second === undefined) return first;
  const one = ({ kind }: Ref) => (kind === 'instructions' ? 'the instructions' : `a ${kind}`);
  const both = `"${first.name}" names both ${one(first)} and ${one(second)}.`;
  throw usageError(both, 'Say which with --kind.');
}

/** The pending change of one capability, and the revision at which it was read. */
export async function changeNamed(
  cli: Cli,
  slug: string,
  name: string,
  query: { kind?: CapabilityKind; at?: string | number },
) {
  const page = await cli.api.get('/servers/{slug}/changes', { slug, ...query, name });
  return { page, change: theOne(page.items, `${slug} has no pending change named "${name}".`) };
}

export interface Naming {
  readonly kind?: CapabilityKind;
  readonly revision?: number;
}

/** The pending changes of several capabilities, all as they stood at one revision. */
export async function changesNamed(cli: Cli, slug: string, names: string[], naming: Naming) {
  const { kind, revision } = naming;
  const [first = '', ...others] = new Set(names);
  const { page, change } = await changeNamed(cli, slug, first, { kind, at: revision });
  const changes = [change];
  for (const name of others) {
    changes.push((await changeNamed(cli, slug, name, { kind, at: page.revision })).change);
  }
  return { page, changes };
}

export const reviewed = ({ kind, name, fingerprint }: Change) => ({ kind, name, fingerprint });
