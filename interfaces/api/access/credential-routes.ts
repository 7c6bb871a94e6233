import { z } from 'zod';
import { redeemEnrolmentCode } from '../../../application/access/enrolment.js';
import { issueCredential } from '../../../application/access/issue-credential.js';
import { requirePerson } from '../../../domain/access/access.js';
import { credentials, revoke } from '../../../domain/access/credential.js';
import { requireMayRevoke } from '../../../domain/access/permissions.js';
import { notFound } from '../../../domain/refusal.js';
import type { Api, ApiContext } from '../api.js';
import { idParams as params, name, noContent, text } from '../fields.js';
import { anyone, callerOf, onPlatform, signedIn } from '../guards.js';
import { pageOf } from '../paging.js';
import {
  clientGrantSchema,
  credentialInput,
  credentialSchema,
  listQuery,
  newKeySchema,
  newTokenSchema,
} from './schemas.js';
import { credentialPage, credentialView } from './views.js';

const tags = ['Keys and tokens'];

const KINDS = {
  key: { path: 'keys', noun: 'gateway key', listed: credentialSchema },
  token: { path: 'tokens', noun: 'management token', listed: credentialSchema },
  client_grant: { path: 'client-grants', noun: 'client grant', listed: clientGrantSchema },
} as const;

function creationRoute(api: Api, { services }: ApiContext, kind: 'key' | 'token') {
  const { path, noun } = KINDS[kind];
  const created = kind === 'key' ? newKeySchema : newTokenSchema;

  api.post(`/${path}`, {
    config: signedIn,
    schema: {
      tags,
      summary: `Create a ${noun} for the caller`,
      body: credentialInput,
      response: { 201: created },
    },
    async handler(request, reply) {
      const caller = callerOf(request);
      const holder = { type: 'user', id: caller.actor } as const;
      const wanted = { ...request.body, kind, holder };
      const { issued, secret } = await issueCredential(services, caller, wanted);
      const view = credentialView(caller.access, issued);
      reply.status(201);
      return kind === 'key' ? { ...view, key: secret } : { ...view, token: secret };
    },
  });
}

function routesOfKind(api: Api, { services }: ApiContext, kind: keyof typeof KINDS) {
  const { path, noun, listed } = KINDS[kind];
  const listing = { tags, querystring: listQuery, response: { 200: pageOf(listed) } };

  api.get(`/${path}`, {
    config: signedIn,
    schema: { ...listing, summary: `List the caller's ${noun}s` },
    handler(request) {
      const { access, actor } = callerOf(request);
      return credentialPage(access, actor, kind, request.query);
    },
  });

  api.get(`/people/:id/${path}`, {
    config: onPlatform('read_platform'),
    schema: { ...listing, summary: `List a person's ${noun}s`, params },
    handler(request) {
      const { access } = callerOf(request);
      const { id } = requirePerson(access, request.params.id);
      return credentialPage(access, id, kind, request.query);
    },
  });

  api.delete(`/${path}/:id`, {
    config: signedIn,
    schema: { tags, summary: `Revoke a ${noun}`, params, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await services.commands.execute(caller, credentials, request.params.id, (credential) => {
        if (credential?.kind !== kind) throw notFound(kind);
        requireMayRevoke(caller, credential);
        return revoke(credential);
      });
      reply.status(204);
    },
  });
}

export function credentialRoutes(api: Api, context: ApiContext) {
  const { services } = context;
  creationRoute(api, context, 'key');
  creationRoute(api, context, 'token');
  for (const kind of ['key', 'token', 'client_grant'] as const) routesOfKind(api, context, kind);

  api.post('/enrol', {
    config: anyone,
    schema: {
      tags,
      summary: 'Exchange an enrolment code for a management token, revoking any others',
      body: credentialInput.extend({ code: text(200).trim(), name: name.default('First token') }),
      response: { 201: newTokenSchema.extend({ person: z.string() }) },
    },
    async handler(request, reply) {
      const { code, ...token } = request.body;
      const { issued, secret } = await redeemEnrolmentCode(services, request.id, code, token);
      const view = credentialView(services.snapshot.current().access, issued);
      reply.status(201);
      return { ...view, token: secret, person: issued.holder.id };
    },
  });
}
