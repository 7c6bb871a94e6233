import { isActivePerson, type Access } from '../access/access.js';
import { permissionsIn } from '../access/permissions.js';
import { same } from '../changes.js';
import { conflict, Refusal } from '../refusal.js';
import type { ServerEvent } from '../server/events.js';
import type { Registered, Server } from '../server/server.js';
import type { Reader } from './settings.js';
import { partiesOf } from './terms.js';

/** Why an OAuth server cannot be read. Events keep these, so they name nobody. */
export const LAPSE_CAUSES = {
  not_authorized: "Nobody has authorized reading this server's tools.",
  role_lapsed: 'The person as whom this server was read is no longer an editor of its team.',
  connection_lapsed: 'The connection with which this server was read has lapsed.',
} as const;

export const LAPSES = {
  not_authorized: `${LAPSE_CAUSES.not_authorized} An editor must authorize.`,
  role_lapsed: `${LAPSE_CAUSES.role_lapsed} An editor must authorize again.`,
  connection_lapsed: `${LAPSE_CAUSES.connection_lapsed} An editor must authorize again.`,
} as const;

export type Lapse = keyof typeof LAPSES;

export const mayRead = (access: Access, person: string, { team }: Server) =>
  isActivePerson(access, person) && permissionsIn(access, person, team).includes('edit_servers');

export function requireOAuth({ auth, slug }: Server) {
  if (auth.mode === 'oauth') return;
  const message = `The server "${slug}" is not in OAuth mode, so it is read as nobody.`;
  throw conflict('not_oauth', message);
}

const changeReader = ({ reader }: Server, data: Reader): ServerEvent[] =>
  same(reader, data) ? [] : [{ type: 'ReaderChanged', data }];

/** `connectedTo` is the server as it stood when the person connected. */
export function becomeReader({ server }: Registered, reader: Reader, connectedTo: Server) {
  requireOAuth(server);
  if (!same(partiesOf(server), partiesOf(connectedTo))) {
    throw conflict('settings_changed', "The server's sign-in changed meanwhile. Authorize again.");
  }
  return changeReader(server, reader);
}

/** Only the reader says whether their connection is used while they are away. */
export function agreeToWatch({ server }: Registered, reader: Reader) {
  requireOAuth(server);
  if (server.reader?.person !== reader.person) {
    const message = 'Only the person as whom the server is read decides that. Authorize first.';
    throw new Refusal('forbidden', 'not_reader', message);
  }
  return changeReader(server, reader);
}
