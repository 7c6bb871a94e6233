import { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import type { Access } from '../../../domain/access/access.js';
import { Refusal } from '../../../domain/refusal.js';
import type { AuditFilter } from '../../../projections/audit-log/queries.js';
import type { ApiContext } from '../api.js';
import { identify } from '../authentication.js';
import { permitted } from './views.js';

/** Takes the next chunk only when the client has room for it. */
export const bodyOf = (chunks: AsyncIterable<string>) =>
  Readable.from(chunks, { objectMode: false });

/** The present access rules, provided that they still let the request read all of `filter`. */
export async function recheck(
  { services: { snapshot }, browser }: ApiContext,
  request: FastifyRequest,
  { teams }: AuditFilter,
): Promise<Access> {
  const { access } = await snapshot.sync();
  const actor = await identify(request, access, browser);
  const allowed = permitted({ access, actor }, {}).teams;
  if (allowed === undefined || teams?.every((team) => allowed.includes(team))) return access;
  throw new Refusal('forbidden', 'forbidden', 'You may no longer read all of these entries.');
}
