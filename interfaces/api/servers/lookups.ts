import type { ISql } from 'postgres';
import { z } from 'zod';
import { onServer, type LoadedServer } from '../../../application/servers/server-commands.js';
import type { Authorise } from '../../../application/use-case.js';
import { requireOnServer } from '../../../domain/access/permissions.js';
import { count, instant, slug } from '../../../domain/fields.js';
import { invalid, Refusal } from '../../../domain/refusal.js';
import type { Server } from '../../../domain/server/server.js';
import type { Named } from '../../../domain/subject.js';
import {
  definitionTexts,
  revisionAt,
  serverAt,
  type Moment,
} from '../../../projections/history/queries.js';
import { findServer } from '../../../projections/history/server-queries.js';
import { parsedDefinitions } from '../large-pages.js';

const TEXTS_AT_ONCE = 100;

/** Finds a server that the asker may read. It is `loaded` from the log if no read model has the one that is meant. */
export const findsServer =
  (sql: ISql): Authorise<Named, { server: Server; loaded?: LoadedServer }> =>
  async (services, asker, target) => {
    const server = slug.safeParse(target.slug).success && (await findServer(sql, target.slug));
    if (server && server.id === (target.subjectId ?? server.id)) {
      return { server: requireOnServer(asker, server, 'read') };
    }
    const loaded = await onServer('read')(services, asker, target);
    return { server: loaded.server, loaded };
  };

/** For routes that can answer about a server only from the read models. */
export const readsServer =
  (sql: ISql): Authorise<Named, { server: Server }> =>
  async (...asking) => {
    const { server, loaded } = await findsServer(sql)(...asking);
    if (loaded === undefined) return { server };
    const message = 'The read models do not hold that server yet. Try again shortly.';
    throw new Refusal('unavailable', 'reads_lagging', message);
  };

/** Later than every revision. */
export const LATEST = Number.MAX_SAFE_INTEGER;

export const moment = z
  .string()
  .transform((value, context): Moment => {
    const revision = count.safeParse(value).data;
    if (revision !== undefined) return { revision };
    const time = instant.safeParse(value).data;
    if (time !== undefined) return { time };
    context.addIssue('must be a revision, or an RFC 3339 time such as 2026-01-31T09:00:00Z');
    return z.NEVER;
  })
  .describe('A revision, or an RFC 3339 time.');

/** The revision that `at` names; -1 before the registration. One still to come is refused. */
export async function resolveMoment(sql: ISql, serverId: string, field: string, at?: Moment) {
  const revision = await revisionAt(sql, serverId, at);
  if (revision !== undefined && at && 'revision' in at && at.revision > revision) {
    throw invalid(field, `is past the latest revision, which is ${revision}`);
  }
  return revision ?? -1;
}

/** The server as it stood at `at`, or now. A moment before its registration is refused. */
export async function serverThen(sql: ISql, serverId: string, field: string, at?: Moment) {
  const revision = await resolveMoment(sql, serverId, field, at);
  const server = await serverAt(sql, serverId, revision);
  if (server === undefined) throw invalid(field, 'is before the server was registered');
  return { server, revision };
}

/** Each of `items` with the definition that its fingerprint stands for. */
export async function* withDefinitions<Item extends { fingerprint: string }>(
  sql: ISql,
  items: readonly Item[],
) {
  for (let from = 0; from < items.length; from += TEXTS_AT_ONCE) {
    const some = items.slice(from, from + TEXTS_AT_ONCE);
    const fingerprints = some.map(({ fingerprint }) => fingerprint);
    const texts = await definitionTexts(sql, fingerprints);
    const rows = some.map((item) => ({ ...item, text: texts.get(item.fingerprint) ?? '' }));
    yield* parsedDefinitions(rows);
  }
}
