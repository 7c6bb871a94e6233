import type { FastifyInstance, FastifyRequest } from 'fastify';

const MAX_FORM_BYTES = 32 * 1024;

/** Makes forms the only kind of body in the scope of `app`. */
export function acceptForms(app: FastifyInstance) {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser<string>(
    'application/x-www-form-urlencoded',
    { parseAs: 'string', bodyLimit: MAX_FORM_BYTES },
    (_request, body, done) => done(null, new URLSearchParams(body)),
  );
}

export const formOf = ({ body }: FastifyRequest) =>
  body instanceof URLSearchParams ? body : new URLSearchParams();

export const queryOf = ({ url }: FastifyRequest) => new URLSearchParams(/\?.*/s.exec(url)?.[0]);
