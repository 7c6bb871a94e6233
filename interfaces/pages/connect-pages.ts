import type { FastifyInstance } from 'fastify';
import { CONSENT_PATH } from '../../application/oauth/connections.js';
import { beginSignIn, finishSignIn, openLink } from '../../application/oauth/consent.js';
import type { Refreshed } from '../../application/servers/refresh-server.js';
import { mayInTeamNamed } from '../../domain/access/permissions.js';
import { clientMetadata } from '../../domain/oauth/discovery.js';
import { CALLBACK_PATH, CLIENT_DOCUMENT_PATH } from '../../domain/oauth/settings.js';
import { Refusal } from '../../domain/refusal.js';
import { hasDriftWatch } from '../../domain/server/settings.js';
import { AUTHORIZED_FROM } from '../../domain/sign-in/session.js';
import type { ApiContext } from '../api/api.js';
import { STATUS } from '../api/problems.js';
import type { Visitor } from './browser.js';
import { queryOf } from './forms.js';
import { html, sendPage, type Page } from './html.js';

type LinkRoute = { Params: { link: string } };

function readingNote(driftWatch: boolean, isWatched: boolean) {
  const watch = driftWatch
    ? 'Scheduled checks will use it too, while you are away, to notice changed definitions.'
    : `Scheduled checks will not use it.${isWatched ? ' That turns drift watch off.' : ''}`;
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
    ${driftWatch !== null && readingNote(driftWatch, hasDriftWatch(server))}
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

/** Offers the way back to the guide, if that is where this tab came from. */
const SHOW_GUIDE = `if (sessionStorage.getItem('${AUTHORIZED_FROM}') === '/start')
  document.getElementById('guide')?.removeAttribute('hidden');
sessionStorage.removeItem('${AUTHORIZED_FROM}');`;

function outcomePage(outcome: Awaited<ReturnType<typeof finishSignIn>>, visitor: Visitor): Page {
  const { server, asReader, refusal, refresh } = outcome;
  const mayRead = mayInTeamNamed(visitor.access, visitor.person, server.team, 'read');
  const body = html`${refusal ? html`<p>${refusal.message}</p>` : outcomeNote(refresh)}
    <p class="actions">
      ${asReader && html`<span id="guide" hidden><a class="button" href="/start">Back to Get started</a></span>`}
      ${mayRead && html`<a class="button" href="/servers/${server.slug}">Back to the server</a>`}
      ${!asReader && html`<a class="button secondary" href="/me/connections">Your connections</a>`}
    </p>`;
  const title = `${refusal ? 'Not connected' : 'Connected'} to ${server.name}`;
  return { title, body, status: refusal ? STATUS[refusal.kind] : 200, script: SHOW_GUIDE };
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
    const outcome = await perform(finishSignIn, query, visitor.session, request.id);
    return sendPage(reply, outcomePage(outcome, visitor));
  });
}
