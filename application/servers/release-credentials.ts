import { termsOf } from '../../domain/oauth/terms.js';
import type { Server } from '../../domain/server/server.js';
import { secretIdOf, secretOwner } from '../../domain/server/settings.js';
import { signEveryoneOut } from '../oauth/disconnect.js';
import type { Services } from '../services.js';

/** Ends the connections and erases the secret that `before` had, unless `after` still has them. */
export async function releaseCredentials(services: Services, before: Server, after?: Server) {
  const { providers } = services.snapshot.current().access;
  const terms = termsOf(before, providers);
  if (terms?.binding !== (after && termsOf(after, providers)?.binding)) {
    await signEveryoneOut(services, terms);
  }
  const secretId = secretIdOf(before.auth);
  if (secretId === undefined || (after && secretIdOf(after.auth) === secretId)) return;
  await services.secrets.erase(secretOwner(before.id), secretId);
}
