import { z } from 'zod';
import type { Links } from '../../../application/sign-in/links.js';
import { requirePerson } from '../../../domain/access/access.js';
import { conflict } from '../../../domain/refusal.js';
import type { Browser } from '../../pages/browser.js';
import type { Api } from '../api.js';
import { idParams as params, noContent, time } from '../fields.js';
import { anyone, callerOf, onPlatform, signedIn, type Caller } from '../guards.js';

const tags = ['Signing in'];
const managing = onPlatform('manage_platform');

export const signInLinkSchema = z
  .object({ url: z.string().meta({ description: 'A secret, shown once.' }), expiresAt: time })
  .meta({ id: 'SignInLink' });

export function signInRoutes(
  api: Api,
  { browser, links, issuer }: { browser: Browser; links: Links; issuer: string | undefined },
) {
  function issue(caller: Caller, person: string) {
    // A link would be a way around the provider's own rules, such as a second factor.
    if (issuer !== undefined) {
      const message = `People sign in at ${issuer}. Links are made only on the host.`;
      throw conflict('links_disabled', message);
    }
    return links.issue(caller, person, person === caller.actor ? 'self' : 'admin');
  }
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
    config: signedIn,
    schema: { tags, summary: 'Make a one-time link that signs the caller in', response },
    handler(request, reply) {
      const caller = callerOf(request);
      reply.status(201);
      return issue(caller, caller.actor);
    },
  });

  api.post('/people/:id/sign-in-link', {
    config: managing,
    schema: { tags, summary: 'Make a one-time link that signs a person in', params, response },
    handler(request, reply) {
      const caller = callerOf(request);
      reply.status(201);
      return issue(caller, requirePerson(caller.access, request.params.id).id);
    },
  });

  api.post('/sign-out', {
    config: anyone,
    schema: { tags, summary: "End this browser's session, if it has one", response: noContent },
    async handler(request, reply) {
      await browser.signOut(request, reply);
      reply.status(204);
    },
  });

  api.delete('/me/sessions', {
    config: signedIn,
    schema: { tags, summary: 'Sign the caller out of every browser', response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await browser.sessions.endAllOf(caller, caller.actor);
      reply.status(204);
    },
  });

  api.delete('/people/:id/sessions', {
    config: managing,
    schema: { tags, summary: 'Sign a person out of every browser', params, response: noContent },
    async handler(request, reply) {
      const caller = callerOf(request);
      await browser.sessions.endAllOf(caller, requirePerson(caller.access, request.params.id).id);
      reply.status(204);
    },
  });
}
