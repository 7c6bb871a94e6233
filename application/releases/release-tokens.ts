import { credentials, revoke } from '../../domain/access/credential.js';
import { notFound } from '../../domain/refusal.js';
import { issueCredential, type WantedCredential } from '../access/credentials.js';
import { onServer } from '../servers/server-commands.js';
import { useCase } from '../use-case.js';

export const createReleaseToken = useCase(
  onServer('manage_accounts'),
  ({ services, asker, server }, wanted: WantedCredential) =>
    issueCredential(services, asker, {
      ...wanted,
      kind: 'release_token',
      holder: { type: 'service_account', id: server.id, team: server.team },
      server: server.slug,
    }),
);

/** Whoever may block a server may also stop its pipeline. */
export const revokeReleaseToken = useCase(
  onServer('block_servers'),
  ({ services, asker, server }, id: string) =>
    services.commands.execute(asker, credentials, id, (token) => {
      if (token?.kind !== 'release_token' || token.holder.id !== server.id)
        throw notFound('release token');
      return revoke(token);
    }),
);
