import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { Clients } from '../../application/client-sign-in/clients.js';
import type { GrantNeeds, Grants } from '../../application/client-sign-in/grants.js';
import { requirePerson } from '../../domain/access/access.js';
import type { Profile } from '../../domain/access/person.js';
import {
  answerAt,
  challengeOf,
  gatewaysOnOffer,
  returnAddress,
} from '../../domain/client-sign-in/authorization.js';
import { isDocumentId, type Client } from '../../domain/client-sign-in/client.js';
import { required } from '../../domain/client-sign-in/oauth-error.js';
import type { Destination } from '../../domain/client-sign-in/redirect-uri.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { Refusal } from '../../domain/refusal.js';
import { STATUS } from '../api/problems.js';
import type { Browser } from '../pages/browser.js';
import { formOf, queryOf } from '../pages/forms.js';
import { html, sendPage, type Page } from '../pages/html.js';
import { nameOf, signOutForm } from '../pages/sign-in-pages.js';
import { ENDPOINTS } from './metadata-routes.js';

interface Asking {
  readonly client: Client;
  readonly destination: Destination;
  readonly person: Profile & { readonly id: string };
  /** The client's request, as a query. */
  readonly query: string;
}

const LOCAL = 'Any program on this device could ask under that name.';
const CAUTION: Record<Destination['type'], string> = {
  site: 'Whoever runs that site gets the access.',
  loopback: LOCAL,
  app: LOCAL,
};

const labelOf = ({ name, slug }: Gateway) => `${name} (${slug})`;

const choiceOf = (gateways: readonly Gateway[]) =>
  gateways.length === 1
    ? gateways.map(
        (each) => html`${labelOf(each)}<input type="hidden" name="gateway" value="${each.id}" />`,
      )
    : html`<select name="gateway" aria-label="Gateway" required>
        <option value="">Choose one</option>
        ${gateways.map((each) => html`<option value="${each.id}">${labelOf(each)}</option>`)}
      </select>`;

const notYou = ({ query }: Asking) => signOutForm(`${ENDPOINTS.authorize}?${query}`);

function consentPage(asking: Asking, gateways: readonly Gateway[], until: Date): Page {
  const { client, destination, person, query } = asking;
  const source = isDocumentId(client.id)
    ? `as described by ${new URL(client.id).host}`
    : 'a name that nobody has checked';
  const body = html`<p>
      It will be able to use the gateway's tools, prompts and resources as you, and nothing else
      here.
    </p>
    <form method="post" action="${ENDPOINTS.authorize}">
      <input type="hidden" name="request" value="${query}" />
      <input type="hidden" name="person" value="${person.id}" />
      <dl>
        <dt>Client</dt>
        <dd>
          <strong><bdi>${client.name}</bdi></strong
          ><br /><span class="muted">${source}</span>
        </dd>
        <dt>Returns to</dt>
        <dd><strong>${destination.host}</strong></dd>
        <dt>Gateway</dt>
        <dd>${choiceOf(gateways)}</dd>
        <dt>As</dt>
        <dd>${nameOf(person)}</dd>
        <dt>Until</dt>
        <dd>${until.toISOString().slice(0, 10)}, unless you revoke it sooner</dd>
      </dl>
      <p class="warning">
        ${CAUTION[destination.type]} Allow it only if you have just started this yourself.
      </p>
      <p class="actions">
        <button name="decision" value="allow">Allow</button>
        <button name="decision" value="deny" class="secondary" formnovalidate>Deny</button>
      </p>
    </form>
    ${notYou(asking)}`;
  return { title: 'Allow this client to use a gateway?', body, formLeavesSite: true };
}

/** The person chooses to go back: anybody can register an address, so none is sent to unasked. */
function refusalPage(asking: Asking, message: string, back: string): Page {
  const body = html`<p>${message}</p>
    <p class="muted">You are signed in as ${nameOf(asking.person)}.</p>
    <p class="actions">
      <a class="button secondary" href="${back}">Return to ${asking.destination.host}</a>
    </p>
    ${notYou(asking)}`;
  return { title: 'The client cannot be connected', body };
}

interface AuthorizeNeeds extends Pick<GrantNeeds, 'appUrl' | 'lifetimeMs'> {
  readonly browser: Browser;
  readonly clients: Clients;
  readonly grants: Grants;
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
