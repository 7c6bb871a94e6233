import type { Team } from '../../client/types.js';
import { hasCode } from '../api-client.js';
import type { Cli } from '../cli.js';
import type { ServerEntry } from './file-schema.js';
import type { Path, Problem } from './problems.js';

interface NewServer {
  readonly slug: string;
  readonly entry: ServerEntry;
  readonly path: Path;
}

const TAKEN = "is the slug of another team's server";

async function providerProblems(cli: Cli, servers: readonly NewServer[]): Promise<Problem[]> {
  const named = servers.flatMap(({ entry: { auth, userAuthorization }, path }) => [
    ...(userAuthorization ? [{ ...userAuthorization, path: [...path, 'userAuthorization'] }] : []),
    ...(auth?.mode === 'oauth' && auth.client?.source === 'provider'
      ? [{ ...auth.client, path: [...path, 'auth', 'client'] }]
      : []),
  ]);
  const known = named.length > 0 ? await cli.api.list('/providers') : [];
  return named
    .filter(({ provider }) => !known.some(({ slug }) => slug === provider))
    .map(({ path }) => ({ path: [...path, 'provider'], message: 'is not the slug of a provider' }));
}

async function takenSlugs(cli: Cli, servers: readonly NewServer[]) {
  const problems: Problem[] = [];
  for (const { slug, path } of servers) {
    try {
      await cli.api.get('/servers/{slug}', { slug });
      problems.push({ path, message: TAKEN });
    } catch (error) {
      if (!hasCode(error, 'not_found')) throw error;
    }
  }
  return problems;
}

async function addressProblems(cli: Cli, servers: readonly NewServer[], team: string) {
  const body = {
    servers: servers.map(({ slug, entry: { url } }) => ({ slug, url, matchSlug: true })),
  };
  const { standings } = await cli.api.post('/teams/{team}/import-preview', { team, body });
  return servers.flatMap(({ path }, index): Problem[] => {
    const standing = standings[index];
    if (standing === undefined || standing.action === 'register') return [];
    return standing.action === 'skip' && standing.reason !== 'slug_taken'
      ? [{ path: [...path, 'url'], message: standing.message }]
      : [{ path, message: TAKEN }];
  });
}

/**
 * What the installation has against registering `servers`. Slugs and addresses are judged alike for
 * every team, so any of the caller's will do for the preview, even if theirs is yet to be created.
 */
export async function registrationProblems(
  cli: Cli,
  servers: readonly NewServer[],
  teams: readonly Team[],
) {
  if (servers.length === 0) return [];
  const team = teams.find(({ permissions }) => permissions.includes('edit_servers'));
  return [
    ...(await (team ? addressProblems(cli, servers, team.slug) : takenSlugs(cli, servers))),
    ...(await providerProblems(cli, servers)),
  ];
}
