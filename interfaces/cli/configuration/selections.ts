import { capabilityKey } from '../../../domain/capability/capability.js';
import type { Gateway, Selection } from '../../client/types.js';
import { selectionsOf } from './entries.js';
import { Problems, type Path, type Problem } from './problems.js';
import type { Planning } from './step.js';

interface Offer {
  readonly isSelectable: boolean;
  readonly has: (key: string) => boolean;
  /** What a later run needs in order to select the rest. Absent if the rest is a mistake. */
  readonly awaits?: string | undefined;
}

/** What a gateway of `team` may newly select of a server. */
async function offerOf(planning: Planning, team: string | undefined, slug: string): Promise<Offer> {
  const { cli, declared, servers, toBeRead } = planning;
  const server = servers.get(slug);
  if (team !== undefined && (declared.get(slug) ?? server?.team) === team) {
    if (toBeRead.has(slug)) return { isSelectable: true, has: () => true };
    const listed = server ? await cli.api.list('/servers/{slug}/capabilities', { slug }) : [];
    const keys = new Set(listed.filter(({ status }) => status !== 'gone').map(capabilityKey));
    const awaits = server?.readAt ? undefined : 'the server has been read';
    return { isSelectable: true, has: (key) => keys.has(key), awaits };
  }
  const keys = new Set((await cli.api.list('/catalog', { server: slug })).map(capabilityKey));
  return {
    isSelectable: keys.size > 0 || (server?.status === 'published' && server.enabled),
    has: (key) => keys.has(key),
    awaits: declared.has(slug) ? 'it is published and approved' : undefined,
  };
}

/**
 * What the gateway can select of `wanted` now. What it has stays, served or not. It takes up a
 * server that was registered again under the same slug only if that server is in the file.
 */
export async function select(
  planning: Planning,
  { team, current }: { team: string | undefined; current: Gateway | undefined },
  wanted: readonly Selection[],
  path: Path,
) {
  const had = selectionsOf(current);
  const selections: Selection[] = [];
  const waiting: string[] = [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  for (const [index, { slug, capabilities }] of wanted.entries()) {
    const refuse = (message: string, ...at: Path) =>
      problems.push({ path: [...path, 'servers', index, ...at], message });
    if (seen.has(slug)) refuse('repeats an earlier entry');
    seen.add(slug);
    const isDeclared = planning.declared.has(slug);
    if (planning.options.prune && !isDeclared && planning.servers.has(slug)) {
      refuse("is not among its team's servers in the file, so --prune would delete it", 'slug');
    }
    const serverId = isDeclared ? planning.servers.get(slug)?.id : had.get(slug)?.serverId;
    const kept = current?.servers.find((each) => each.serverId === serverId);
    const keptKeys = new Set(kept?.capabilities?.map(capabilityKey));
    if (kept && (capabilities ?? []).every((each) => keptKeys.has(capabilityKey(each)))) {
      selections.push({ slug, serverId, capabilities });
      continue;
    }
    const { isSelectable, has, awaits } = await offerOf(planning, team, slug);
    if (!kept && !isSelectable) {
      if (awaits) waiting.push(`${slug}, until ${awaits}`);
      else refuse("is not a server in the file, in the catalog or of the gateway's team", 'slug');
      continue;
    }
    const keys = new Set<string>();
    const offered = capabilities?.filter((capability, position) => {
      const key = capabilityKey(capability);
      if (keys.has(key)) refuse('repeats an earlier entry', 'capabilities', position);
      keys.add(key);
      if (keptKeys.has(key) || has(key)) return true;
      if (awaits) waiting.push(`${slug}:${capability.name}, until ${awaits}`);
      else refuse(`is not something that "${slug}" offers here`, 'capabilities', position);
      return false;
    });
    if (offered?.length !== 0) selections.push({ slug, serverId, capabilities: offered });
  }
  if (problems.length > 0) throw new Problems(problems);
  return { selections, waiting };
}
