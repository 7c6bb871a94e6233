import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { policyOf } from '../../domain/access/permissions.js';
import { differing } from '../../domain/changes.js';
import type { Address } from '../../domain/import/twins.js';
import { importVerdicts } from '../../domain/import/verdict.js';
import { termsOf } from '../../domain/oauth/terms.js';
import {
  changeSettings,
  effectsOf,
  register,
  remove,
  requireAsPrepared,
  requireFreeSlug,
} from '../../domain/server/registering.js';
import { registration, servers, type Registered, type Server } from '../../domain/server/server.js';
import {
  secretIdOf,
  secretOwner,
  SERVER_DEFAULTS,
  type ServerSettings,
} from '../../domain/server/settings.js';
import { revokeCredentials } from '../access/credentials.js';
import { signEveryoneOut } from '../oauth/disconnect.js';
import type { Services } from '../services.js';
import { inTeam, useCase, type Asked } from '../use-case.js';
import { withSecret } from '../with-secret.js';
import { blocksOfUrl, noteBlocks } from './blocks.js';
import { lapsed } from './contact-server.js';
import { refreshServer, type Refreshed } from './refresh-server.js';
import { decideOnServer, loadServer, onServer, type LoadedServer } from './server-commands.js';
import { registrationInput, resolveSettings, type SettingsInput } from './settings-input.js';

const DISABLED = {
  code: 'settings_problem',
  message: 'The server is disabled, so it was not read.',
} as const;

type Registration = z.output<typeof registrationInput>;

/** Registers a server and reads it. It stays registered if the reading fails. */
export const registerServer = useCase(
  inTeam('edit_servers'),
  async (asked, entered: Registration) => {
    const { services, asker, team } = asked;
    const { slug, ...input } = entered;
    const { commands, secrets } = services;
    // A registration that would be refused must not leave an OAuth client behind.
    if (input.auth?.mode === 'oauth')
      requireFreeSlug((await commands.load(servers, slug)).state, slug);
    const ref = { id: randomUUID(), slug };
    const saving = { url: input.url, secretId: randomUUID(), isPreview: false };
    const { wanted, secret } = await resolveSettings(services, input, saving);
    await asked.reauthorise();
    const defaults: ServerSettings = { ...SERVER_DEFAULTS, name: input.name, url: input.url };
    const settings = { ...defaults, ...differing(defaults, wanted) };
    const data = { serverId: ref.id, slug, team, settings };
    const blocks = await blocksOfUrl(services, settings.url);
    await withSecret(secrets, secretOwner(ref.id), saving.secretId, secret, () =>
      commands.execute(asker, servers, slug, (state) => register(state, data, blocks)),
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

/** Ends the connections and erases the secret that `before` had, unless `after` still has them. */
async function releaseCredentials(services: Services, before: Server, after?: Server) {
  const { providers } = services.authority.latest();
  const terms = termsOf(before, providers);
  if (terms?.binding !== (after && termsOf(after, providers)?.binding)) {
    await signEveryoneOut(services, terms);
  }
  const secretId = secretIdOf(before.auth);
  if (secretId === undefined || (after && secretIdOf(after.auth) === secretId)) return;
  await services.secrets.erase(secretOwner(before.id), secretId);
}

async function prepare(asked: Asked & LoadedServer, input: SettingsInput, isPreview: boolean) {
  const { services, server } = asked;
  const saving = { url: input.url ?? server.url, secretId: randomUUID(), isPreview };
  const { wanted, secret } = await resolveSettings(services, input, saving, server);
  const policy = policyOf(await asked.reauthorise(), server.team);
  const isMoved = saving.url !== server.url;
  if (isMoved && !isPreview) await noteBlocks(services, asked.asker, server);
  const blocks = isMoved ? await blocksOfUrl(services, saving.url) : [];
  function decide(state: Registered) {
    requireAsPrepared(state.server, server, wanted, saving.secretId);
    return changeSettings(state, wanted, policy, { now: Date.now(), blocksOfUrl: blocks });
  }
  return { decide, secretId: saving.secretId, secret };
}

/** What saving `input` would bring about. It refuses what saving would refuse. */
export const previewEdit = useCase(
  onServer('edit_servers'),
  async (asked, input: SettingsInput) => {
    const { decide } = await prepare(asked, input, true);
    return effectsOf(asked.server, decide(asked));
  },
);

export const editServer = useCase(onServer('edit_servers'), async (asked, input: SettingsInput) => {
  const { services, asker, server } = asked;
  const { decide, secretId, secret } = await prepare(asked, input, false);
  const { before, after, events } = await withSecret(
    services.secrets,
    secretOwner(server.id),
    secretId,
    secret,
    () => decideOnServer(services, asker, server, decide),
  );
  await releaseCredentials(services, before.server, after.server);
  const effects = effectsOf(before.server, events);
  if (!effects.includes('reads_again')) return { loaded: after, effects };
  const refresh = await refreshServer(services, asker, server, 'edit');
  return { loaded: await loadServer(services, server), effects, refresh };
});

export const deleteServer = useCase(
  onServer('delete_servers'),
  async ({ services, asker, server }) => {
    for (const url of [undefined, server.url]) await noteBlocks(services, asker, server, url);
    const { before } = await services.commands.execute(asker, servers, server.slug, (state) =>
      remove(registration(state, server)),
    );
    await releaseCredentials(services, registration(before, server).server);
    await revokeCredentials(services, asker, server.id, 'release_token');
  },
);
