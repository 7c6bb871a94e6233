import type { Cli } from './cli.js';
import { notFound, usageError } from './exit.js';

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
  if (found === undefined) throw notFound(`There is no ${what} "${wanted}".`);
  if (another) throw usageError(`More than one ${what} is "${wanted}". Give the id.`);
  return found;
}

export const findPerson = async (cli: Cli, wanted: string) =>
  pick(await cli.api.list('/people'), wanted, 'person');

export const findAccount = async (cli: Cli, team: string, wanted: string) =>
  pick(await cli.api.list('/teams/{team}/service-accounts', { team }), wanted, 'service account');
