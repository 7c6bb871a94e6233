import { z } from 'zod';
import { createOwnCredential, revokeCredential } from '../../../application/access/credentials.js';
import { redeemEnrolmentCode } from '../../../application/access/enrolment.js';
import { requirePerson } from '../../../domain/access/access.js';
import type { Api, ApiContext } from '../api.js';
import { idParams as params, name, noContent, text } from '../fields.js';
import { anyone, askerOf, guardOf, readsPlatform, run, signedIn } from '../guards.js';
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

function creationRoute(api: Api, kind: 'key' | 'token') {
  const { path, noun } = KINDS[kind];
  const created = kind === 'key' ? newKeySchema : newTokenSchema;

  api.post(`/${path}`, {
    config: guardOf(createOwnCredential),
    schema: {
      tags,
      summary: `Create a ${noun} for the caller`,
      body: credentialInput,
      response: { 201: created },
    },
    async handler(request) {
      const { issued, secret } = await run(request, createOwnCredential, kind, request.body);
      const view = credentialView(askerOf(request).access, issued);
      return kind === 'key' ? { ...view, key: secret } : { ...view, token: secret };
    },
  });
}

function routesOfKind(api: Api, kind: keyof typeof KINDS) {
  const { path, noun, listed } = KINDS[kind];
  const listing = { tags, querystring: listQuery, response: { 200: pageOf(listed) } };

  api.get(`/${path}`, {
    config: signedIn,
    schema: { ...listing, summary: `List the caller's ${noun}s` },
    handler(request) {
      const { access, actor } = askerOf(request);
      return credentialPage(access, actor, kind, request.query);
    },
  });

  api.get(`/people/:id/${path}`, {
    config: readsPlatform,
    schema: { ...listing, summary: `List a person's ${noun}s`, params },
    handler(request) {
      const { access } = askerOf(request);
      const { id } = requirePerson(access, request.params.id);
      return credentialPage(access, id, kind, request.query);
    },
  });

  api.delete(`/${path}/:id`, {
    config: guardOf(revokeCredential),
    schema: { tags, summary: `Revoke a ${noun}`, params, response: noContent },
    handler: (request) => run(request, revokeCredential, kind, request.params.id),
  });
}

export function credentialRoutes(api: Api, { perform, services }: ApiContext) {
  creationRoute(api, 'key');
  creationRoute(api, 'token');
  for (const kind of ['key', 'token', 'client_grant'] as const) routesOfKind(api, kind);

  api.post('/enrol', {
    config: anyone,
    schema: {
      tags,
      summary: 'Exchange an enrolment code for a management token, revoking any others',
      body: credentialInput.extend({ code: text(200).trim(), name: name.default('First token') }),
      response: { 201: newTokenSchema.extend({ person: z.string() }) },
    },
    async handler(request) {
      const { code, ...token } = request.body;
      const { issued, secret } = await perform(redeemEnrolmentCode, request.id, code, token);
      const view = credentialView(services.authority.latest(), issued);
      return { ...view, token: secret, person: issued.holder.id };
    },
  });
}
