import { canonical } from '../../../domain/canonical.js';
import { differing } from '../../../domain/changes.js';
import type { Gateway, Grant } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { gatewayEntry, selectionsOf } from './entries.js';
import { gatewayDefaults, type GatewayEntry } from './file-schema.js';
import { Problems, type Path, type Problem } from './problems.js';
import { select } from './selections.js';
import { changedMeanwhile, changesOf, type Planning, type Step, type Subject } from './step.js';

/** Gives the grants with each person's id, as the API takes them. */
export async function resolveGrants(
  cli: Cli,
  grants: readonly Grant[],
  teams: ReadonlySet<string>,
  path: Path,
) {
  const people = grants.some((grant) => 'person' in grant) ? await cli.api.list('/people') : [];
  const problems: Problem[] = [];
  const seen = new Set<string>();
  const resolved = grants.map((given, index) => {
    const refuse = (message: string) =>
      problems.push({ path: [...path, 'grants', index], message });
    let grant = given;
    if ('person' in given) {
      const wanted = given.person.toLowerCase();
      const found = people.find(({ id, email }) => [id, email?.toLowerCase()].includes(wanted));
      if (found) grant = { person: found.id };
      else refuse("is not a person's email address or id");
    } else if (!teams.has(given.team)) refuse('is not a team');
    if (seen.has(canonical(grant))) refuse('repeats an earlier entry');
    seen.add(canonical(grant));
    return grant;
  });
  if (problems.length > 0) throw new Problems(problems);
  return resolved;
}

export async function gatewayStep(
  planning: Planning,
  subject: Subject,
  entry: GatewayEntry,
  current: Gateway | undefined,
  path: Path,
): Promise<Step> {
  const { cli } = planning;
  const { slug, team } = subject;
  if (current && current.team !== team) {
    const owner = current.team === undefined ? 'the platform' : `the team ${current.team}`;
    const message = `is a gateway of ${owner}, and a gateway cannot change owners`;
    throw new Problems([{ path, message }]);
  }
  const wanted = { ...gatewayDefaults(slug), ...entry };
  const choose = () => select(planning, { team, current }, wanted.servers, path);
  const { selections, waiting } = await choose();
  const before = current ? gatewayEntry(current) : gatewayDefaults(slug);
  const unbound = selections.map(({ slug, capabilities }) => ({ slug, capabilities }));
  const changes = changesOf(before, { ...wanted, servers: unbound }).map((change) =>
    current ? change : { ...change, before: undefined },
  );
  const had = selectionsOf(current);
  const effects = selections
    .filter(({ slug, serverId }) => had.has(slug) && had.get(slug)?.serverId !== serverId)
    .map(({ slug }) => ({
      code: 'takes_up_server',
      message: `The server ${slug} that it selected was deleted. It will select the new one.`,
    }));
  if (current && changes.length + effects.length === 0) {
    return { report: { action: 'keep', ...subject, waiting }, path };
  }
  return {
    report: { action: current ? 'update' : 'create', ...subject, changes, waiting, effects },
    path,
    async run() {
      // The steps before this one may have registered, read or withdrawn its servers.
      const { selections: servers, waiting } = await choose();
      if (current) {
        const edit = differing<GatewayEntry>(before, wanted);
        const body = { ...edit, servers, expectedRevision: current.revision };
        await cli.api.patch('/gateways/{slug}', { slug, body });
      } else await cli.api.post('/gateways', { body: { ...wanted, slug, team, servers } });
      return { waiting };
    },
  };
}

/** For a gateway that its owner's part of the file, at `path`, lacks. */
export function extraGatewayStep({ cli, options }: Planning, gateway: Gateway, path: Path): Step {
  const { slug, team, revision } = gateway;
  const subject = { kind: 'gateway', slug, team } as const;
  if (!options.prune) return { report: { action: 'extra', ...subject }, path };
  return {
    report: { action: 'delete', ...subject },
    path,
    async run() {
      await cli.api.holdTo('/gateways/{slug}', slug);
      const present = await cli.api.get('/gateways/{slug}', { slug });
      if (present.revision !== revision) throw changedMeanwhile();
      await cli.api.delete('/gateways/{slug}', { slug });
    },
  };
}
