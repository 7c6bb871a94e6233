import { z } from 'zod';
import { unlinkIdentity } from '../../../application/sign-in/admit.js';
import {
  endOwnSessions,
  endSessionsOf,
  issueLinkFor,
  issueOwnLink,
} from '../../../application/sign-in/manage-sign-ins.js';
import { component, time } from '../../../domain/fields.js';
import type { ApiContext, Routes } from '../api.js';

export const signInLinkSchema = component('SignInLink', {
  url: z.string().describe('A secret, shown once.'),
  expiresAt: time,
});

export function signInRoutes(route: Routes, { browser, services }: ApiContext) {
  const { issuer } = services.links;
  const response = { 201: signInLinkSchema };

  route.public('GET', '/sign-in', {
    summary: 'Say how people sign in',
    response: { 200: z.object({ method: z.enum(['link', 'oidc']) }) },
    handler: () => ({ method: issuer === undefined ? ('link' as const) : ('oidc' as const) }),
  });

  route.post('/me/sign-in-link', issueOwnLink, {
    summary: 'Make a one-time link that signs the caller in',
    response,
    handler: ({ run }) => run(),
  });

  route.post('/people/:id/sign-in-link', issueLinkFor, {
    summary: 'Make a one-time link that signs a person in',
    response,
    handler: ({ params, run }) => run(params.id),
  });

  route.public('POST', '/sign-out', {
    summary: "End this browser's session, if it has one",
    handler: ({ request, reply }) => browser.signOut(request, reply),
  });

  route.delete('/me/sessions', endOwnSessions, {
    summary: 'Sign the caller out of every browser',
    handler: ({ run }) => run(),
  });

  route.delete('/people/:id/sessions', endSessionsOf, {
    summary: 'Sign a person out of every browser',
    handler: ({ params, run }) => run(params.id),
  });

  route.delete('/people/:id/oidc-identity', unlinkIdentity, {
    summary: "Unlink a person from the provider's user, so that their address is matched anew",
    handler: ({ params, run }) => run(params.id),
  });
}
