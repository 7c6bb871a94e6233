import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Checkpoints, Proofs } from '../../../application/audit/proofs.js';
import { requireStillPermitted } from '../../../application/audit/rights.js';
import type { AuditFilter, AuditTree } from '../../../application/ports/audit.js';
import type { Access } from '../../../domain/access/access.js';
import { parseLeaf } from '../../../domain/audit/leaf.js';
import type { Leaf } from '../../../projections/audit-log/queries.js';
import type { ApiContext } from '../api.js';
import { identify } from '../authentication.js';

export interface AuditContext extends ApiContext {
  readonly tree: AuditTree;
  readonly checkpoints: Checkpoints;
  readonly proofs: Proofs;
  /** Aborts when shutdown begins. */
  readonly stopping: AbortSignal;
}

/** The present access rules, provided that they still let the request read all of `filter`. */
export async function recheck(context: ApiContext, request: FastifyRequest, filter: AuditFilter) {
  const asker = await identify(request, context);
  requireStillPermitted(asker, filter);
  return asker.access;
}

/** An entry with the names that its people have now. No leaf holds a name. */
export function entryView({ people }: Access, { leaf }: Leaf) {
  const { v: _, ...entry } = parseLeaf(leaf);
  const { actor, target } = entry;
  return {
    ...entry,
    actorName: people.get(actor)?.name,
    targetName: target.type === 'person' ? people.get(target.id)?.name : undefined,
  };
}

export type EntryView = ReturnType<typeof entryView>;

const textBody: z.ZodType<string | Readable> = z.string();

/** Takes the next chunk only when the client has room for it. */
export const bodyOf = (chunks: AsyncIterable<string>) =>
  Readable.from(chunks, { objectMode: false });

/** An answer that is text, whole or streamed, in one of these media types. */
export const textAnswer = (description: string, ...types: string[]) => ({
  200: {
    description,
    content: Object.fromEntries(types.map((type) => [type, { schema: textBody }])),
  },
});
