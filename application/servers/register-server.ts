import { randomUUID } from 'node:crypto';
import { differing } from '../../domain/changes.js';
import { importVerdicts, type Address } from '../../domain/import/verdict.js';
import { register, requireFreeSlug } from '../../domain/server/registering.js';
import { servers, type Server } from '../../domain/server/server.js';
import { secretOwner, SERVER_DEFAULTS, type ServerSettings } from '../../domain/server/settings.js';
import { inTeam, useCase } from '../use-case.js';
import { withSecret } from '../with-secret.js';
import { lapsed } from './contact-server.js';
import { refreshServer, type Refreshed } from './refresh-server.js';
import { loadServer } from './server-commands.js';
import { resolveSettings, type SettingsInput } from './settings-input.js';

const DISABLED = {
  code: 'settings_problem',
  message: 'The server is disabled, so it was not read.',
} as const;

type Registration = SettingsInput & { slug: string; name: string; url: string };

/** Registers a server and reads it. It stays registered if the reading fails. */
export const registerServer = useCase(
  inTeam('edit_servers'),
  async (asked, entered: Registration) => {
    const { services, asker, team } = asked;
    const { slug, ...input } = entered;
    const { commands, secrets } = services;
    // Before a client is registered for a server that cannot be.
    if (input.auth?.mode === 'oauth')
      requireFreeSlug((await commands.load(servers, slug)).state, slug);
    const ref = { id: randomUUID(), slug };
    const saving = { url: input.url, secretId: randomUUID(), isPreview: false };
    const { wanted, secret } = await resolveSettings(services, input, saving);
    await asked.reauthorise();
    const defaults: ServerSettings = { ...SERVER_DEFAULTS, name: input.name, url: input.url };
    const settings = { ...defaults, ...differing(defaults, wanted) };
    const data = { serverId: ref.id, slug, team, settings };
    await withSecret(secrets, secretOwner(ref.id), saving.secretId, secret, () =>
      commands.execute(asker, servers, slug, (state) => register(state, data)),
    );
    const awaitsReader = settings.auth.mode === 'oauth' ? lapsed('not_authorized') : undefined;
    const error = settings.enabled ? awaitsReader : DISABLED;
    const refresh: Refreshed = error
      ? { ok: false, error }
      : await refreshServer(services, asker, ref, 'register');
    return { loaded: await loadServer(services, ref), refresh };
  },
);

/** Says which of `wanted` could be registered beside `registered`, and contacts none. */
export const previewImport = useCase(
  inTeam('edit_servers'),
  ({ services, team }, wanted: readonly Address[], registered: readonly Server[]) =>
    importVerdicts(wanted, team, registered, services.addressPolicy()),
);
