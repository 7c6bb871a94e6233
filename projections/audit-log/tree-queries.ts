import type { ISql } from 'postgres';
import type { Extent } from '../../application/ports/audit.js';
import {
  combine,
  HASH_BYTES,
  subtreesOf,
  type Span,
  type Subtree,
} from '../../domain/audit/merkle.js';
import type { Position } from '../../domain/events.js';
import { Refusal } from '../../domain/refusal.js';
import { readCheckpoints } from '../runner/queries.js';

export const logNotReady = () =>
  new Refusal(
    'unavailable',
    'audit_log_behind',
    'The audit log is catching up with the events, or is being rebuilt. Try again shortly.',
    { retryAfterSeconds: 5 },
  );

export async function treeSize(sql: ISql): Promise<number> {
  const [{ size }] = await sql<[{ size: number }]>`
    select coalesce(max(index) + 1, 0) as size from audit_entries`;
  return size;
}

/** Reads in one statement, so that a rebuild which begins meanwhile is refused and not misread. */
export async function subtreeHashes(sql: ISql, subtrees: readonly Subtree[]): Promise<Buffer[]> {
  const rows = await sql<{ index: number; hashes: Buffer }[]>`
    select index, hashes from audit_entries
    where index = any(${subtrees.map(({ last }) => String(last))}::text[]::bigint[])`;
  const byLeaf = new Map(rows.map(({ index, hashes }) => [index, hashes]));
  return subtrees.map(({ last, level }) => {
    const hash = byLeaf.get(last)?.subarray(level * HASH_BYTES, (level + 1) * HASH_BYTES);
    if (hash?.length !== HASH_BYTES) throw logNotReady();
    return hash;
  });
}

/** What is stored of up to `count` entries from `start`, by index. */
export async function storedEntries(sql: ISql, start: number, count: number) {
  const rows = await sql<{ index: number; leaf: string; hashes: Buffer }[]>`
    select index, leaf, hashes from audit_entries
    where index >= ${start} and index < ${start + count}`;
  return new Map(rows.map((row) => [row.index, row]));
}

/** The hash of each node of the tree in `spans`. */
export async function spanHashes(sql: ISql, spans: readonly Span[]): Promise<Buffer[]> {
  const parts = spans.map(subtreesOf);
  const hashes = await subtreeHashes(sql, parts.flat());
  return parts.map(({ length }) => combine(hashes.splice(0, length)));
}

/**
 * The log's extent, provided that it and the servers' history hold every event up to `position`.
 * Without a position, however much of it there is.
 */
export async function extentPast(sql: ISql, position: Position = ''): Promise<Extent | undefined> {
  const [row] = await sql<Extent[]>`
    select sum(generation)::int as generation,
      (select coalesce(max(index) + 1, 0) from audit_entries) as size
    from (${readCheckpoints(sql)}) c
    where name in ('audit-log', 'history') and position >= ${position}
    having count(*) = 2`;
  return row;
}

/** Refuses what has been read since `extent`, if a rebuild may have taken rows from under it. */
export async function requireSameBuild(sql: ISql, { generation }: Extent) {
  if ((await extentPast(sql))?.generation !== generation) throw logNotReady();
}
