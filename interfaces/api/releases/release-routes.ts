import { z } from 'zod';
import {
  approveRelease,
  checkRelease,
  finishRelease,
  rejectRelease,
  submitRelease,
  withdrawRelease,
} from '../../../application/releases/manage-releases.js';
import {
  createReleaseToken,
  revokeReleaseToken,
} from '../../../application/releases/release-tokens.js';
import { requireOnServer } from '../../../domain/access/permissions.js';
import { capabilityKind, label, list, sha256 } from '../../../domain/fields.js';
import { existing, invalid } from '../../../domain/refusal.js';
import { MAX_RELEASE_BYTES } from '../../../domain/release/release-file.js';
import { releasesOf } from '../../../projections/history/release-queries.js';
import {
  credentialInput,
  credentialPage,
  credentialSchema,
  credentialView,
  listQuery,
  newTokenSchema,
} from '../access/views.js';
import type { ApiContext, Routes } from '../api.js';
import { page, pageOf, pageQuery } from '../paging.js';
import { validate } from '../problems.js';
import { readsServer } from '../servers/lookups.js';
import { note } from '../servers/publishing-routes.js';
import { readingReport, releaseSchema, releaseView } from './views.js';

const MAX_LABEL = 100;
/** A stored release is as long as its fingerprints, so a page holds no more than this. */
const MAX_RELEASES_ON_PAGE = 50;

const entries = z.array(z.unknown()).nullish();
const definitions = z
  .looseObject({
    tools: entries,
    prompts: entries,
    resources: entries,
    resourceTemplates: entries,
    instructions: z.string().nullish(),
  })
  .describe(
    'As the server lists them, which is what `mcp-ledger snapshot` writes. Other members are passed over.',
  );

const submission = z.strictObject({
  label: label(MAX_LABEL).describe(
    'Such as a version. It replaces a pending release with the same label.',
  ),
  url: z
    .string()
    .trim()
    .optional()
    .describe('A new URL, to which the server may then move without review.'),
});

/** The definitions are read from the bytes, and the members beside them are checked as usual. */
function fromBytes<Schema extends z.ZodType>(body: unknown, schema: Schema) {
  if (!Buffer.isBuffer(body)) throw invalid('body', 'is required');
  function fieldsOf(given: unknown) {
    const { value, error } = validate(schema, 'body', given);
    if (error) throw error;
    return value as z.output<Schema>;
  }
  return [body, fieldsOf] as const;
}

export function releaseRoutes(route: Routes, { sql }: ApiContext) {
  const response = { 200: releaseSchema };

  route.post('/servers/:slug/releases', submitRelease, {
    summary: 'Submit what a server will list, for review before it is deployed',
    description: 'The same content again is the same release, until that has ended.',
    body: submission.extend({ definitions }),
    rawBodyLimit: MAX_RELEASE_BYTES,
    response: { 201: releaseSchema },
    handler: async ({ asker, body, run }) =>
      releaseView(asker.access, await run(...fromBytes(body, submission))),
  });

  route.post('/servers/:slug/release-check', checkRelease, {
    summary: 'Say which of these definitions are not approved',
    body: z.strictObject({ definitions }),
    rawBodyLimit: MAX_RELEASE_BYTES,
    response: {
      200: z.object({
        listed: z.number(),
        unapproved: list(
          z.object({
            kind: capabilityKind,
            name: z.string(),
            fingerprint: z.string(),
            status: z.enum(['changed', 'new', 'rejected']),
          }),
        ),
        ...readingReport,
      }),
    },
    handler: ({ body, run }) => run(...fromBytes(body, z.strictObject({}))),
  });

  route.get('/servers/:slug/releases', readsServer(sql), {
    summary: "List a server's releases, newest first",
    query: z.strictObject(pageQuery(z.int())),
    response: { 200: pageOf(releaseSchema) },
    async handler({ asker, server, query }) {
      const limit = Math.min(query.limit, MAX_RELEASES_ON_PAGE);
      const rows = await releasesOf(sql, server.id, { before: query.cursor, limit: limit + 1 });
      const { items, next } = page(rows, limit, ({ revision }) => revision);
      return { items: items.map(({ release }) => releaseView(asker.access, release)), next };
    },
  });

  route.get('/servers/:slug/releases/:id', readsServer(sql), {
    summary: 'Read a release',
    response,
    async handler({ asker, server, params: { id } }) {
      const [row] = await releasesOf(sql, server.id, { id, limit: 1 });
      return releaseView(asker.access, existing(row, 'release').release);
    },
  });

  route.post('/servers/:slug/releases/:id/approve', approveRelease, {
    summary: 'Approve a release ahead of its deploy, but for its rejected changes',
    body: z.strictObject({
      digest: sha256,
      overrides: sha256.optional().describe("The id of the release's rejection, if it has one."),
    }),
    response,
    handler: async ({ asker, params, body, run }) =>
      releaseView(asker.access, await run(params.id, body)),
  });

  route.post('/servers/:slug/releases/:id/reject', rejectRelease, {
    summary: 'Reject a release, with a note for its team. It approves nothing further',
    body: z.strictObject({ note }),
    response,
    handler: async ({ asker, params, body, run }) =>
      releaseView(asker.access, await run(params.id, body.note)),
  });

  route.post('/servers/:slug/releases/:id/withdraw', withdrawRelease, {
    summary: 'Withdraw a release. It approves nothing further',
    response,
    handler: async ({ asker, params, run }) => releaseView(asker.access, await run(params.id)),
  });

  route.post('/servers/:slug/releases/:id/finish', finishRelease, {
    summary: "Close a release's rollback window",
    response,
    handler: async ({ asker, params, run }) => releaseView(asker.access, await run(params.id)),
  });
}

export function releaseTokenRoutes(route: Routes, { sql }: ApiContext) {
  route.post('/servers/:slug/release-tokens', createReleaseToken, {
    summary: 'Create a token that can only read this server, submit its releases and refresh it',
    body: credentialInput,
    response: { 201: newTokenSchema },
    async handler({ asker, body, run }) {
      const { issued, secret } = await run(body);
      return { ...credentialView(asker.access, issued), token: secret };
    },
  });

  const readsTokens: ReturnType<typeof readsServer> = async (services, asker, named) => ({
    server: requireOnServer(
      asker,
      (await readsServer(sql)(services, asker, named)).server,
      'read_accounts',
    ),
  });

  route.get('/servers/:slug/release-tokens', readsTokens, {
    summary: "List a server's release tokens",
    query: listQuery,
    response: { 200: pageOf(credentialSchema) },
    handler: ({ asker, server, query }) =>
      credentialPage(sql, asker.access, server.id, 'release_token', query),
  });

  route.delete('/servers/:slug/release-tokens/:id', revokeReleaseToken, {
    summary: 'Revoke a release token',
    handler: ({ params, run }) => run(params.id),
  });
}
