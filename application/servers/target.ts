import type { Server } from '../../domain/server/server.js';
import type { Secrets } from '../ports/secrets.js';
import type { Outcome, Target } from '../ports/upstream.js';

export const secretOwner = (serverId: string) => `server:${serverId}`;

/** The static header's value, if the server has one that can be decrypted. */
export const headerValueOf = async (secrets: Secrets, { id, auth }: Server) =>
  auth.mode === 'header' ? secrets.reveal(secretOwner(id), auth.secretId) : undefined;

export const UNREADABLE_HEADER = {
  code: 'settings_problem',
  message: "The stored header value can't be decrypted. Enter it again, or restore the key.",
} as const;

/** How to reach a server. Nothing if it needs a header value that is not to be had. */
export function targetOf(server: Server, headerValue: string | undefined): Target | undefined {
  const { id: serverId, url, timeoutSeconds, auth } = server;
  const target = { serverId, url, timeoutMs: timeoutSeconds * 1000, headers: {}, secrets: [] };
  if (auth.mode !== 'header') return target;
  if (headerValue === undefined) return undefined;
  return { ...target, headers: { [auth.name.toLowerCase()]: headerValue }, secrets: [headerValue] };
}

/** Runs one exchange of the registry's own with a server. */
export async function withTarget<Value>(
  secrets: Secrets,
  server: Server,
  exchange: (target: Target) => Promise<Outcome<Value>>,
): Promise<Outcome<Value>> {
  const target = targetOf(server, await headerValueOf(secrets, server));
  return target ? exchange(target) : { ok: false, latencyMs: 0, failure: UNREADABLE_HEADER };
}
