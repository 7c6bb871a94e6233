import { path } from './api-client.js';
import type { Cli } from './cli.js';
import { CliError, EXIT, usageError } from './exit.js';

interface Known {
  readonly id: string;
  readonly name: string;
  readonly email?: string | undefined;
}

/** The one of `all` whose id, email address or whole name is `wanted`. */
export function pick<Item extends Known>(all: readonly Item[], wanted: string, what: string) {
  const is = (text?: string) => text?.toLowerCase() === wanted.toLowerCase();
  const exact = all.filter(({ id, email }) => is(id) || is(email));
  const [found, another] = exact.length > 0 ? exact : all.filter(({ name }) => is(name));
  if (found === undefined) throw new CliError(EXIT.notFound, `There is no ${what} "${wanted}".`);
  if (another) throw usageError(`More than one ${what} is "${wanted}". Give the id.`);
  return found;
}

export const findPerson = async (cli: Cli, wanted: string) =>
  pick(await cli.api.list<Known>('/people'), wanted, 'person');

export const personRoute = async (cli: Cli, wanted: string) =>
  path`/people/${(await findPerson(cli, wanted)).id}`;

export async function accountRoute(cli: Cli, team: string, wanted: string) {
  const route = path`/teams/${team}/service-accounts`;
  return route + path`/${pick(await cli.api.list<Known>(route), wanted, 'service account').id}`;
}

/** The items that `names` pick, or all without any. A name that picks none is an error. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  names: readonly string[],
  lacks: string,
) {
  const missing = names.find((name) => !items.some((item) => item.name === name));
  if (missing !== undefined) throw new CliError(EXIT.notFound, `${lacks} named "${missing}".`);
  return items.filter(({ name }) => names.length === 0 || names.includes(name));
}
