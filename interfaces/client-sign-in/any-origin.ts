import type { FastifyInstance } from 'fastify';

/** Lets pages of any site call the routes of `app` at `paths`. None of them reads a cookie. */
export function allowAnyOrigin(app: FastifyInstance, paths: readonly string[]) {
  app.addHook('onRequest', async (_, reply) => {
    reply.headers({ 'access-control-allow-origin': '*', 'x-content-type-options': 'nosniff' });
  });
  for (const path of paths) {
    app.options(path, (_, reply) =>
      reply
        .status(204)
        .header('access-control-allow-headers', 'authorization, content-type, mcp-protocol-version')
        .send(),
    );
  }
}
