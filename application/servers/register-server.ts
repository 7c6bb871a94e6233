import { randomUUID } from 'node:crypto';
import { register } from '../../domain/server/registering.js';
import { servers } from '../../domain/server/server.js';
import { SERVER_DEFAULTS } from '../../domain/server/settings.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { refreshServer, type Refreshed } from './refresh-server.js';
import { loadServer } from './server-commands.js';
import {
  requireAllowedUrl,
  resolveAuth,
  withSecret,
  type SettingsInput,
} from './settings-input.js';

const NOT_READ: Refreshed = {
  ok: false,
  error: { code: 'settings_problem', message: 'The server is disabled, so it was not read.' },
};

/** Registers a server and reads it. It stays registered if the reading fails. */
export async function registerServer(
  services: Services,
  command: Command,
  team: string,
  { slug, ...input }: SettingsInput & { slug: string; name: string; url: string },
) {
  requireAllowedUrl(services, input.url);
  const ref = { id: randomUUID(), slug };
  const entered = { ...SERVER_DEFAULTS, ...input };
  await withSecret(services, ref.id, input.auth, (secretId) => {
    const auth = resolveAuth(input.auth ?? SERVER_DEFAULTS.auth, secretId);
    const data = { serverId: ref.id, slug, team, settings: { ...entered, auth } };
    return services.commands.execute(command, servers, slug, (state) => register(state, data));
  });
  const refresh = entered.enabled
    ? await refreshServer(services, command, ref, 'register')
    : NOT_READ;
  return { loaded: await loadServer(services, ref), refresh };
}
