import { policyOf } from '../../domain/access/permissions.js';
import { changeSettings, effectsOf } from '../../domain/server/registering.js';
import type { Registered, ServerRef } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { refreshServer } from './refresh-server.js';
import { decideOnServer, loadServer } from './server-commands.js';
import {
  eraseReplacedSecret,
  requireAllowedUrl,
  resolveAuth,
  withSecret,
  type SettingsInput,
} from './settings-input.js';

function decideEdit(services: Services, state: Registered, input: SettingsInput, secretId: string) {
  const { url, auth, team } = state.server;
  if (input.url !== undefined && input.url !== url) requireAllowedUrl(services, input.url);
  const wanted = { ...input, auth: input.auth && resolveAuth(input.auth, secretId, auth) };
  return changeSettings(state, wanted, policyOf(services.snapshot.current().access, team));
}

/** What saving `input` would bring about. It refuses what saving would refuse. */
export async function previewEdit(services: Services, ref: ServerRef, input: SettingsInput) {
  const state = await loadServer(services, ref);
  return effectsOf(state.server, decideEdit(services, state, input, 'not stored'));
}

export async function editServer(
  services: Services,
  command: Command,
  ref: ServerRef,
  input: SettingsInput,
) {
  const { before, after, events } = await withSecret(services, ref.id, input.auth, (secretId) =>
    decideOnServer(services, command, ref, (state) => decideEdit(services, state, input, secretId)),
  );
  await eraseReplacedSecret(services, ref.id, before.server.auth, after.server.auth);
  const effects = effectsOf(before.server, events);
  if (!effects.includes('reads_again')) return { loaded: after, effects };
  const refresh = await refreshServer(services, command, ref, 'edit');
  return { loaded: await loadServer(services, ref), effects, refresh };
}
