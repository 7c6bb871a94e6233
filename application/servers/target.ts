import type { Server } from '../../domain/server/server.js';
import { secretOwner } from '../../domain/server/settings.js';
import type { Secrets } from '../ports/secrets.js';
import type { Target } from '../ports/upstream.js';

/** The static header's value, if the server has one that can be decrypted. */
export const headerValueOf = async (secrets: Secrets, { id, auth }: Server) =>
  auth.mode === 'header' ? secrets.reveal(secretOwner(id), auth.secretId) : undefined;

export const UNREADABLE_HEADER = {
  code: 'settings_problem',
  message: "The stored header value can't be decrypted. Enter it again, or restore the key.",
} as const;

/** Says how to reach a server, or gives `undefined` if its header value cannot be decrypted. */
export function targetOf(server: Server, headerValue: string | undefined): Target | undefined {
  const { id: serverId, url, timeoutSeconds, auth } = server;
  const target = { serverId, url, timeoutMs: timeoutSeconds * 1000, headers: {}, secrets: [] };
  if (auth.mode !== 'header') return target;
  if (headerValue === undefined) return undefined;
  return { ...target, headers: { [auth.name.toLowerCase()]: headerValue }, secrets: [headerValue] };
}
