import type { z } from 'zod';
import { readerLapse } from '../../../application/servers/contact-server.js';
import type { ReadServices } from '../../../application/services.js';
import type { Access } from '../../../domain/access/access.js';
import { LAPSES } from '../../../domain/oauth/reader.js';
import type { Client, OAuthAuth } from '../../../domain/oauth/settings.js';
import { termsOf } from '../../../domain/oauth/terms.js';
import { callHeaders } from '../../../domain/server/header-rules.js';
import type { Server } from '../../../domain/server/server.js';
import type { oauthSchema } from './schemas.js';

export const isSecretSet = async ({ secrets }: ReadServices, owner: string, { secretId }: Client) =>
  secretId !== undefined && (await secrets.reveal(owner, secretId)) !== undefined;

export async function oauthView(
  services: ReadServices,
  { providers }: Access,
  server: Server,
  auth: OAuthAuth,
): Promise<z.output<typeof oauthSchema>> {
  const terms = termsOf(server, providers);
  const secretSet = !!terms && (await isSecretSet(services, terms.secretOwner, terms.client));
  const { callbackUrl } = services.connections.authorizationServers;
  return { ...auth, client: { ...terms?.client, ...auth.client, secretSet }, callbackUrl };
}

export async function signInView(services: ReadServices, access: Access, server: Server) {
  const { id, auth, reader } = server;
  const terms = termsOf(server, access.providers);
  const code = auth.mode === 'oauth' ? await readerLapse(services, server) : undefined;
  return {
    reader: reader && { ...reader, name: access.people.get(reader.person)?.name },
    readerLapse: code && { code, message: LAPSES[code] },
    connections: terms && (await services.connections.store.count(id, terms.binding)),
    callHeaders: callHeaders(server),
  };
}
