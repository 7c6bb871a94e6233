import type { Profile } from '../../domain/access/person.js';
import { isDocumentId, type Client } from '../../domain/client-sign-in/client.js';
import type { Destination } from '../../domain/client-sign-in/redirect-uri.js';
import type { Gateway } from '../../domain/gateway/gateway.js';
import { html, type Page } from '../pages/html.js';
import { nameOf, signOutForm } from '../pages/sign-in-pages.js';
import { ENDPOINTS } from './metadata-routes.js';

export interface Asking {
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

export function consentPage(asking: Asking, gateways: readonly Gateway[], until: Date): Page {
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
export function refusalPage(asking: Asking, message: string, back: string): Page {
  const body = html`<p>${message}</p>
    <p class="muted">You are signed in as ${nameOf(asking.person)}.</p>
    <p class="actions">
      <a class="button secondary" href="${back}">Return to ${asking.destination.host}</a>
    </p>
    ${notYou(asking)}`;
  return { title: 'The client cannot be connected', body };
}
