import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Clients } from '../../application/client-sign-in/clients.js';
import type { Grants } from '../../application/client-sign-in/grants.js';
import { requirePerson } from '../../domain/access/access.js';
import {
  answerAt,
  challengeOf,
  gatewaysOnOffer,
  returnAddress,
} from '../../domain/client-sign-in/authorization.js';
import { required } from '../../domain/client-sign-in/oauth-error.js';
import { Refusal } from '../../domain/refusal.js';
import { STATUS } from '../api/problems.js';
import type { Browser } from '../pages/browser.js';
import { formOf, queryOf } from '../pages/forms.js';
import { sendPage } from '../pages/html.js';
import { consentPage, refusalPage } from './consent-page.js';
import { ENDPOINTS } from './metadata-routes.js';

interface AuthorizeNeeds {
  readonly browser: Browser;
  readonly clients: Clients;
  readonly grants: Grants;
  readonly appUrl: string;
  readonly lifetimeMs: number;
}

/** Nothing is kept between the page and its answer: the request is judged afresh both times. */
export function authorizeRoutes(pages: FastifyInstance, needs: AuthorizeNeeds) {
  const { browser, clients, grants, appUrl, lifetimeMs } = needs;

  /** `form` is the person's answer, once they have given one. */
  async function authorize(
    request: FastifyRequest,
    reply: FastifyReply,
    asked: URLSearchParams,
    form?: URLSearchParams,
  ) {
    const query = asked.toString();
    // Before the client is looked up, so that only somebody with an account can cause a fetch.
    const visitor = await (form ? browser.visitor(request) : browser.viewer(request));
    if (!visitor) return browser.askToSignIn(request, reply, `${ENDPOINTS.authorize}?${query}`);
    const { access } = visitor;
    const person = requirePerson(access, visitor.person);
    const client = await clients.find(required(asked, 'client_id'));
    const back = returnAddress(client, asked);
    const asking = { client, destination: back.destination, person, query };
    const answer = (fields: Record<string, string>) => answerAt(back, appUrl, fields);
    try {
      const challenge = challengeOf(asked);
      if (form && form.get('decision') !== 'allow') {
        const denied = { error: 'access_denied', error_description: 'The person said no.' };
        return reply.redirect(answer(denied), 303);
      }
      const gateways = gatewaysOnOffer(access, person.id, asked, appUrl);
      // If the browser has changed hands or the gateway been replaced since, ask again.
      const gateway =
        form?.get('person') === person.id && gateways.find(({ id }) => id === form.get('gateway'));
      if (!gateway) {
        return sendPage(reply, consentPage(asking, gateways, new Date(Date.now() + lifetimeMs)));
      }
      await clients.keep(client);
      const code = await grants.issueCode({
        person: person.id,
        clientId: client.id,
        clientName: client.name,
        gateway: { id: gateway.id, slug: gateway.slug },
        redirectUri: back.uri,
        challenge,
      });
      return reply.redirect(answer({ code }), 303);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const { kind, code, message } = error;
      const page = refusalPage(
        asking,
        message,
        answer({ error: code, error_description: message }),
      );
      return sendPage(reply, { ...page, status: STATUS[kind] });
    }
  }

  pages.get(ENDPOINTS.authorize, (request, reply) => authorize(request, reply, queryOf(request)));

  pages.post(ENDPOINTS.authorize, (request, reply) => {
    const form = formOf(request);
    return authorize(request, reply, new URLSearchParams(form.get('request') ?? ''), form);
  });
}
