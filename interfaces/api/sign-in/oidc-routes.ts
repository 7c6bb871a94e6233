import { unlink, type Admission } from '../../../application/sign-in/admit.js';
import { requirePerson } from '../../../domain/access/access.js';
import type { Api } from '../api.js';
import { idParams as params, noContent } from '../fields.js';
import { callerOf, onPlatform } from '../guards.js';

export function oidcRoutes(api: Api, admission: Admission) {
  api.delete('/people/:id/oidc-identity', {
    config: onPlatform('manage_platform'),
    schema: {
      tags: ['Signing in'],
      summary: "Unlink a person from the provider's user, so that their address is matched anew",
      params,
      response: noContent,
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      await unlink(admission, caller, requirePerson(caller.access, request.params.id).id);
      reply.status(204);
    },
  });
}
