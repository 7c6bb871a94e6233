import { randomUUID } from 'node:crypto';
import { policyOf } from '../../domain/access/permissions.js';
import { termsOf } from '../../domain/oauth/terms.js';
import {
  changeSettings,
  effectsOf,
  remove,
  requireAsPrepared,
} from '../../domain/server/registering.js';
import { registration, servers, type Registered, type Server } from '../../domain/server/server.js';
import { secretIdOf, secretOwner } from '../../domain/server/settings.js';
import { signEveryoneOut } from '../oauth/disconnect.js';
import type { Services } from '../services.js';
import { useCase, type Asked } from '../use-case.js';
import { withSecret } from '../with-secret.js';
import { refreshServer } from './refresh-server.js';
import { decideOnServer, loadServer, onServer, type LoadedServer } from './server-commands.js';
import { resolveSettings, type SettingsInput } from './settings-input.js';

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
  function decide(state: Registered) {
    requireAsPrepared(state.server, server, wanted, saving.secretId);
    return changeSettings(state, wanted, policy);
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
    const { before } = await services.commands.execute(asker, servers, server.slug, (state) =>
      remove(registration(state, server)),
    );
    await releaseCredentials(services, registration(before, server).server);
  },
);
