import { z } from 'zod';
import { unlinkIdentity } from '../../../application/sign-in/admit.js';
import {
  endOwnSessions,
  endSessionsOf,
  issueLinkFor,
  issueOwnLink,
} from '../../../application/sign-in/manage-sign-ins.js';
import type { Api, ApiContext } from '../api.js';
import { idParams as params, noContent, time } from '../fields.js';
import { anyone, guardOf, run } from '../guards.js';

const tags = ['Signing in'];

export const signInLinkSchema = z
  .object({ url: z.string().meta({ description: 'A secret, shown once.' }), expiresAt: time })
  .meta({ id: 'SignInLink' });

export function signInRoutes(api: Api, { browser, services }: ApiContext) {
  const { issuer } = services.links;
  const response = { 201: signInLinkSchema };

  api.get('/sign-in', {
    config: anyone,
    schema: {
      tags,
      summary: 'Say how people sign in',
      response: { 200: z.object({ method: z.enum(['link', 'oidc']) }) },
    },
    handler: () => ({ method: issuer === undefined ? ('link' as const) : ('oidc' as const) }),
  });

  api.post('/me/sign-in-link', {
    config: guardOf(issueOwnLink),
    schema: { tags, summary: 'Make a one-time link that signs the caller in', response },
    handler: (request) => run(request, issueOwnLink),
  });

  api.post('/people/:id/sign-in-link', {
    config: guardOf(issueLinkFor),
    schema: { tags, summary: 'Make a one-time link that signs a person in', params, response },
    handler: (request) => run(request, issueLinkFor, request.params.id),
  });

  api.post('/sign-out', {
    config: anyone,
    schema: { tags, summary: "End this browser's session, if it has one", response: noContent },
    handler: (request, reply) => browser.signOut(request, reply),
  });

  api.delete('/me/sessions', {
    config: guardOf(endOwnSessions),
    schema: { tags, summary: 'Sign the caller out of every browser', response: noContent },
    handler: (request) => run(request, endOwnSessions),
  });

  api.delete('/people/:id/sessions', {
    config: guardOf(endSessionsOf),
    schema: { tags, summary: 'Sign a person out of every browser', params, response: noContent },
    handler: (request) => run(request, endSessionsOf, request.params.id),
  });

  api.delete('/people/:id/oidc-identity', {
    config: guardOf(unlinkIdentity),
    schema: {
      tags,
      summary: "Unlink a person from the provider's user, so that their address is matched anew",
      params,
      response: noContent,
    },
    handler: (request) => run(request, unlinkIdentity, request.params.id),
  });
}
