import type { Server } from '../../domain/server/server.js';
import { SECRET_SEPARATOR, secretOwner, secretPlaces } from '../../domain/server/settings.js';
import type { Secrets } from '../ports/secrets.js';
import type { Target } from '../ports/upstream.js';

/** The values of header mode, if the server has them and they can be decrypted. */
export const headerValueOf = async (secrets: Secrets, { id, auth }: Server) =>
  auth.mode === 'header' ? secrets.reveal(secretOwner(id), auth.secretId) : undefined;

export const UNREADABLE_HEADER = {
  code: 'settings_problem',
  message: "The stored header value can't be decrypted. Enter it again, or restore the key.",
} as const;

/** Says how to reach a server, or gives `undefined` if its header value cannot be decrypted. */
export function targetOf(server: Server, headerValue: string | undefined): Target | undefined {
  const { id: serverId, timeoutSeconds, auth } = server;
  if (auth.mode === 'header' && headerValue === undefined) return undefined;
  const secrets = headerValue?.split(SECRET_SEPARATOR) ?? [];
  const [query, headers] = [Object.entries(server.query), Object.entries(server.headers)];
  for (const [index, place] of (auth.mode === 'header' ? secretPlaces(auth) : []).entries()) {
    (place.in === 'query' ? query : headers).push([place.name, secrets[index] ?? '']);
  }
  return {
    serverId,
    url: query.length > 0 ? `${server.url}?${new URLSearchParams(query).toString()}` : server.url,
    timeoutMs: timeoutSeconds * 1000,
    headers: Object.fromEntries(headers.map(([name, value]) => [name.toLowerCase(), value])),
    secrets,
    allowed: server,
  };
}
