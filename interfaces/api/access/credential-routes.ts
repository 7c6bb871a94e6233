import { z } from 'zod';
import { issueCredential } from '../../../application/access/issue-credential.js';
import { CREDENTIAL_DAYS, credentials, revoke } from '../../../domain/access/credential.js';
import type { Api, ApiContext } from '../api.js';
import { idParams, label, noContent, time } from '../fields.js';
import { callerOf, signedIn } from '../guards.js';

const tags = ['Keys and tokens'];

export function credentialRoutes(api: Api, { services }: ApiContext) {
  api.post('/keys', {
    config: signedIn,
    schema: {
      tags,
      summary: 'Create a gateway key for the caller',
      body: z.strictObject({
        name: label(100),
        expiresInDays: z.int().min(1).max(CREDENTIAL_DAYS.max).optional(),
      }),
      response: {
        201: z.object({ id: z.string(), name: z.string(), expiresAt: time, key: z.string() }),
      },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const holder = { type: 'user', id: caller.actor } as const;
      const wanted = { ...request.body, kind: 'key', holder } as const;
      const { issued, secret } = await issueCredential(services, caller, wanted);
      reply.status(201);
      return { ...issued, key: secret };
    },
  });

  api.delete('/keys/:id', {
    config: signedIn,
    schema: { tags, summary: 'Revoke a gateway key', params: idParams, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await services.commands.execute(caller, credentials, request.params.id, (credential) =>
        revoke(credential, 'key', (holder) => holder.id === caller.actor),
      );
      reply.status(204);
    },
  });
}
