import type { ISql } from 'postgres';
import { z } from 'zod';
import { invalid } from '../../../domain/refusal.js';
import {
  definitionTexts,
  revisionAt,
  serverAt,
  type Moment,
} from '../../../projections/history/queries.js';
import { count, instant } from '../fields.js';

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
export async function withDefinitions<Item extends { fingerprint: string }>(
  sql: ISql,
  items: readonly Item[],
) {
  const fingerprints = items.map(({ fingerprint }) => fingerprint);
  const texts = await definitionTexts(sql, fingerprints);
  return items.map((item) => ({
    ...item,
    definition: JSON.parse(texts.get(item.fingerprint) ?? '') as unknown,
  }));
}
