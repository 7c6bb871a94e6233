import type { FastifyInstance } from 'fastify';
import { CONSENT_PATH } from '../../application/oauth/connections.js';
import { beginSignIn, finishSignIn, openLink } from '../../application/oauth/consent.js';
import type { Refreshed } from '../../application/servers/refresh-server.js';
import { clientMetadata } from '../../domain/oauth/discovery.js';
import { CALLBACK_PATH, CLIENT_DOCUMENT_PATH } from '../../domain/oauth/settings.js';
import { Refusal } from '../../domain/refusal.js';
import type { ApiContext } from '../api/api.js';
import type { Visitor } from './browser.js';
import { queryOf } from './forms.js';
import { html, sendPage, type Page } from './html.js';

type LinkRoute = { Params: { link: string } };

function readingNote(driftWatch: boolean) {
  const watch = driftWatch
    ? 'Scheduled checks will use it too, while you are away, to notice changed definitions.'
    : 'Scheduled checks will not use it.';
  return html`<p class="warning">
    The server's tools will be read with your connection whenever an editor refreshes or tests it.
    ${watch}
  </p>`;
}

/** The authorization server knows only our client, so this page says which server gets the token. */
function consentPage(
  subject: Awaited<ReturnType<typeof openLink>>,
  { person, access }: Visitor,
): Page {
  const { server, terms } = subject;
  // A server's reader stays its reader on connecting again, whichever link they came by.
  const asReader = server.reader?.person === person ? server.reader.driftWatch : null;
  const driftWatch = subject.driftWatch ?? asReader;
  const { host } = new URL(terms.authorizationServer.authorizationUrl);
  const body = html`<p>
      You will sign in at <strong>${host}</strong>. From then on, your calls to this server carry
      your token, so the server can act as you there. Clients and models never see the token.
    </p>
    <dl>
      <dt>You</dt>
      <dd>${access.people.get(person)?.name}</dd>
      <dt>Server</dt>
      <dd><code>${server.slug}</code>, of the team <code>${server.team}</code></dd>
      <dt>Token goes to</dt>
      <dd><code>${server.url}</code></dd>
      <dt>Access</dt>
      <dd>${terms.scopes.join(', ') || `What ${host} grants by default`}</dd>
    </dl>
    ${driftWatch !== null && readingNote(driftWatch)}
    <form method="post" class="actions"><button>Continue to ${host}</button></form>
    <p class="muted">If you did not ask for this, close this page.</p>`;
  return { title: `Connect to ${server.name}`, body, formLeavesSite: true };
}

function outcomeNote(refresh: Refreshed | undefined) {
  if (refresh === undefined) return html`<p>Go back to your client and try again.</p>`;
  if (!refresh.ok) {
    return html`<p class="warning">But the server could not be read. ${refresh.error.message}</p>`;
  }
  const { listed, added, changed, gone, warnings } = refresh;
  return html`<p>
      The server was read as you. Capabilities listed: ${listed} (${added} added, ${changed}
      changed, ${gone} gone).
    </p>
    ${warnings.map((warning) => html`<p class="warning">${warning}</p>`)}`;
}

export function connectPages(pages: FastifyInstance, { perform, browser, appUrl }: ApiContext) {
  pages.get(CLIENT_DOCUMENT_PATH, (_request, reply) =>
    reply.header('cache-control', 'public, max-age=3600').send({
      client_id: appUrl + CLIENT_DOCUMENT_PATH,
      ...clientMetadata(appUrl + CALLBACK_PATH),
      token_endpoint_auth_method: 'none',
    }),
  );

  pages.get<LinkRoute>(`${CONSENT_PATH}/:link`, async (request, reply) => {
    const visitor = await browser.viewer(request);
    if (!visitor) return browser.askToSignIn(request, reply);
    const subject = await perform(openLink, request.params.link, visitor.person);
    return sendPage(reply, consentPage(subject, visitor));
  });

  pages.post<LinkRoute>(`${CONSENT_PATH}/:link`, async (request, reply) => {
    const visitor = await browser.visitor(request);
    if (!visitor) return browser.askToSignIn(request, reply);
    return reply.redirect(await perform(beginSignIn, request.params.link, visitor.session), 303);
  });

  pages.get(CALLBACK_PATH, async (request, reply) => {
    // A redirect brings no proof, but its `state` was issued to a form that brought one.
    const visitor = await browser.viewer(request);
    if (!visitor) {
      const message = 'This sign-in did not begin in this browser. Open a new consent link here.';
      throw new Refusal('forbidden', 'consent_not_yours', message);
    }
    const query = queryOf(request);
    const { server, refresh } = await perform(finishSignIn, query, visitor.session, request.id);
    const next = refresh
      ? html`<a class="button" href="/servers/${server.slug}">Back to the server</a>`
      : html`<a class="button secondary" href="/me/connections">Your connections</a>`;
    const body = html`${outcomeNote(refresh)}
      <p class="actions">${next}</p>`;
    return sendPage(reply, { title: `Connected to ${server.name}`, body });
  });
}
