import { z } from 'zod';
import { createOwnCredential, revokeCredential } from '../../../application/access/credentials.js';
import { redeemEnrolmentCode } from '../../../application/access/enrolment.js';
import { anyPerson, asPlatformReader } from '../../../application/use-case.js';
import { requirePerson } from '../../../domain/access/access.js';
import type { Api, ApiContext } from '../api.js';
import { name, text } from '../fields.js';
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

const KINDS = {
  key: { path: 'keys', noun: 'gateway key', listed: credentialSchema },
  token: { path: 'tokens', noun: 'management token', listed: credentialSchema },
  client_grant: { path: 'client-grants', noun: 'client grant', listed: clientGrantSchema },
} as const;

function creationRoute(api: Api, kind: 'key' | 'token') {
  const route = api('Keys and tokens');
  const { path, noun } = KINDS[kind];
  const created = kind === 'key' ? newKeySchema : newTokenSchema;

  route.post(`/${path}`, createOwnCredential, {
    summary: `Create a ${noun} for the caller`,
    body: credentialInput,
    response: { 201: created },
    async handler({ asker, body, run }) {
      const { issued, secret } = await run(kind, body);
      const view = credentialView(asker.access, issued);
      return kind === 'key' ? { ...view, key: secret } : { ...view, token: secret };
    },
  });
}

function routesOfKind(api: Api, kind: keyof typeof KINDS) {
  const route = api('Keys and tokens');
  const { path, noun, listed } = KINDS[kind];
  const listing = { query: listQuery, response: { 200: pageOf(listed) } };

  route.get(`/${path}`, anyPerson, {
    ...listing,
    summary: `List the caller's ${noun}s`,
    handler({ asker: { access, actor }, query }) {
      return credentialPage(access, actor, kind, query);
    },
  });

  route.get(`/people/:id/${path}`, asPlatformReader, {
    ...listing,
    summary: `List a person's ${noun}s`,
    handler({ asker: { access }, params, query }) {
      const { id } = requirePerson(access, params.id);
      return credentialPage(access, id, kind, query);
    },
  });

  route.delete(`/${path}/:id`, revokeCredential, {
    summary: `Revoke a ${noun}`,
    handler: ({ params, run }) => run(kind, params.id),
  });
}

export function credentialRoutes(api: Api, { perform, services }: ApiContext) {
  const route = api('Keys and tokens');
  creationRoute(api, 'key');
  creationRoute(api, 'token');
  for (const kind of ['key', 'token', 'client_grant'] as const) routesOfKind(api, kind);

  route.public('POST', '/enrol', {
    summary: 'Exchange an enrolment code for a management token, revoking any others',
    body: credentialInput.extend({ code: text(200).trim(), name: name.default('First token') }),
    response: { 201: newTokenSchema.extend({ person: z.string() }) },
    async handler({ request, body: { code, ...token } }) {
      const { issued, secret } = await perform(redeemEnrolmentCode, request.id, code, token);
      const view = credentialView(services.authority.latest(), issued);
      return { ...view, token: secret, person: issued.holder.id };
    },
  });
}
