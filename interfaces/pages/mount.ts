import type { FastifyError, FastifyInstance } from 'fastify';
import { Refusal } from '../../domain/refusal.js';
import { STATUS } from '../api/problems.js';
import type { Browser } from './browser.js';
import { acceptForms } from './forms.js';
import { html, sendPage } from './html.js';

function explain(error: FastifyError | Refusal) {
  if (error instanceof Refusal) return { status: STATUS[error.kind], message: error.message };
  const status = error.statusCode ?? 500;
  return status < 500
    ? { status, message: 'The request was not understood. Go back and start again.' }
    : { status, message: 'Something failed here. Try again in a moment.' };
}

/**
 * Declares routes for browsers. Their bodies are forms from this site's own pages, nothing is
 * cached, and a `Refusal` that they throw is shown as a page.
 */
export async function mountPages(
  app: FastifyInstance,
  browser: Browser,
  routes: (pages: FastifyInstance) => void,
) {
  await app.register(async (pages) => {
    acceptForms(pages);
    pages.addHook('onRequest', async (request, reply) => {
      reply.headers({
        'cache-control': 'no-store',
        'x-content-type-options': 'nosniff',
        'x-frame-options': 'DENY',
        // No path or query ever leaves in a Referer. `no-referrer` would blank a form's Origin too.
        'referrer-policy': 'strict-origin',
      });
      browser.requireOwnOrigin(request);
    });
    pages.setErrorHandler((error: FastifyError | Refusal, request, reply) => {
      const { status, message } = explain(app.storageRefusal(error) ?? error);
      if (status >= 500) request.log.error({ err: error }, 'A page failed');
      const body = html`<p>${message}</p>
        <p class="actions"><a class="button secondary" href="/">Go to the start page</a></p>
        <p class="muted">Request ${request.id}</p>`;
      return sendPage(reply, { status, title: 'That did not work', body });
    });
    routes(pages);
  });
}
