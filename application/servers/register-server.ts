import { randomUUID } from 'node:crypto';
import { differing } from '../../domain/changes.js';
import { register, requireFreeSlug } from '../../domain/server/registering.js';
import { servers } from '../../domain/server/server.js';
import { secretOwner, SERVER_DEFAULTS, type ServerSettings } from '../../domain/server/settings.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { withSecret } from '../with-secret.js';
import { refreshServer, type Refreshed } from './refresh-server.js';
import { loadServer } from './server-commands.js';
import { resolveSettings, type SettingsInput } from './settings-input.js';
import { lapsed } from './contact-server.js';

const DISABLED = {
  code: 'settings_problem',
  message: 'The server is disabled, so it was not read.',
} as const;

/** Registers a server and reads it. It stays registered if the reading fails. */
export async function registerServer(
  services: Services,
  command: Command,
  team: string,
  { slug, ...input }: SettingsInput & { slug: string; name: string; url: string },
) {
  const { commands, secrets } = services;
  // Before a client is registered for a server that cannot be.
  if (input.auth?.mode === 'oauth')
    requireFreeSlug((await commands.load(servers, slug)).state, slug);
  const ref = { id: randomUUID(), slug };
  const saving = { url: input.url, secretId: randomUUID(), isPreview: false };
  const { wanted, secret } = await resolveSettings(services, input, saving);
  const defaults: ServerSettings = { ...SERVER_DEFAULTS, name: input.name, url: input.url };
  const settings = { ...defaults, ...differing(defaults, wanted) };
  const data = { serverId: ref.id, slug, team, settings };
  await withSecret(secrets, secretOwner(ref.id), saving.secretId, secret, () =>
    commands.execute(command, servers, slug, (state) => register(state, data)),
  );
  const awaitsReader = settings.auth.mode === 'oauth' ? lapsed('not_authorized') : undefined;
  const error = settings.enabled ? awaitsReader : DISABLED;
  const refresh: Refreshed = error
    ? { ok: false, error }
    : await refreshServer(services, command, ref, 'register');
  return { loaded: await loadServer(services, ref), refresh };
}
