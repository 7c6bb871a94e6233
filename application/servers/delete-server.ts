import { remove } from '../../domain/server/registering.js';
import { registration, servers, type ServerRef } from '../../domain/server/server.js';
import type { Command } from '../command.js';
import type { Services } from '../services.js';
import { releaseCredentials } from './release-credentials.js';

export async function deleteServer(services: Services, command: Command, ref: ServerRef) {
  const { before } = await services.commands.execute(command, servers, ref.slug, (state) =>
    remove(registration(state, ref)),
  );
  await releaseCredentials(services, registration(before, ref).server);
}
