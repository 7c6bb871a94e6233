import { randomUUID } from 'node:crypto';
import { policyOf } from '../../domain/access/permissions.js';
import { changeSettings, effectsOf, requireAsPrepared } from '../../domain/server/registering.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import { secretOwner } from '../../domain/server/settings.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { withSecret } from '../with-secret.js';
import { refreshServer } from './refresh-server.js';
import { releaseCredentials } from './release-credentials.js';
import { decideOnServer, loadServer } from './server-commands.js';
import { resolveSettings, type SettingsInput } from './settings-input.js';

async function prepare(
  services: Services,
  ref: ServerRef,
  input: SettingsInput,
  isPreview: boolean,
) {
  const known = await loadServer(services, ref);
  const saving = { url: input.url ?? known.server.url, secretId: randomUUID(), isPreview };
  const { wanted, secret } = await resolveSettings(services, input, saving, known.server);
  function decide(state: Registered) {
    requireAsPrepared(state.server, known.server, wanted, saving.secretId);
    const policy = policyOf(services.snapshot.current().access, state.server.team);
    return changeSettings(state, wanted, policy);
  }
  return { known, decide, secretId: saving.secretId, secret };
}

/** What saving `input` would bring about. It refuses what saving would refuse. */
export async function previewEdit(services: Services, ref: ServerRef, input: SettingsInput) {
  const { known, decide } = await prepare(services, ref, input, true);
  return effectsOf(known.server, decide(known));
}

export async function editServer(
  services: Services,
  command: Command,
  ref: ServerRef,
  input: SettingsInput,
) {
  const { decide, secretId, secret } = await prepare(services, ref, input, false);
  const { before, after, events } = await withSecret(
    services.secrets,
    secretOwner(ref.id),
    secretId,
    secret,
    () => decideOnServer(services, command, ref, decide),
  );
  await releaseCredentials(services, before.server, after.server);
  const effects = effectsOf(before.server, events);
  if (!effects.includes('reads_again')) return { loaded: after, effects };
  const refresh = await refreshServer(services, command, ref, 'edit');
  return { loaded: await loadServer(services, ref), effects, refresh };
}
