import { entryOf, leafOf, type AuditEntry } from '../../domain/audit/leaf.js';
import { growingTree, leafHash, subtreesOf } from '../../domain/audit/merkle.js';
import { SEAL_ACTION } from '../../domain/calls/call-record.js';
import { upcastBatch } from '../batch.js';
import type { Projection } from '../projection.js';
import { insertRows, together, type Row } from '../rows.js';
import { IS_NAMING } from './queries.js';
import { recordServing, SERVING_INDEXES, SERVING_TABLES } from './serving-history.js';
import { subtreeHashes, treeSize } from './tree-queries.js';

const entryRow = (entry: AuditEntry, leaf: string, hashes: readonly Buffer[]): Row => ({
  index: entry.index,
  at: Date.parse(entry.at),
  actor: entry.actor,
  action: entry.action,
  target: entry.target.id,
  team: entry.team ?? null,
  server: entry.server ?? null,
  request_id: entry.requestId,
  hashes: `\\x${Buffer.concat(hashes).toString('hex')}`,
  leaf,
});

/**
 * The audit entries and their Merkle tree. Each row holds the hashes of the perfect subtrees that
 * end with its leaf, two on average, so a proof at any size reads a logarithmic number of rows.
 */
export const auditLog: Projection = {
  name: 'audit-log',
  version: 3,
  asStored: true,
  tables: {
    audit_entries: `
      index bigint primary key, at bigint not null, actor text collate "C" not null,
      action text collate "C" not null, target text collate "C" not null, team text collate "C",
      server text collate "C", request_id text not null, hashes bytea not null, leaf text not null`,
    ...SERVING_TABLES,
  },
  indexes: [
    'audit_entries (team, index) where team is not null',
    'audit_entries (server, index) where server is not null',
    'audit_entries using brin (at)',
    `audit_entries (target) where action = '${SEAL_ACTION}'`,
    `audit_entries (target) where ${IS_NAMING}`,
    ...SERVING_INDEXES,
  ],

  async apply(tx, events) {
    if (events.every(({ metadata }) => metadata.audit === undefined)) return;
    const size = await treeSize(tx);
    const tree = growingTree(size, await subtreeHashes(tx, subtreesOf({ start: 0, end: size })));
    const entries: AuditEntry[] = [];
    const rows: Row[] = [];
    for (const event of events) {
      const entry = entryOf(event, tree.size());
      if (entry === undefined) continue;
      const leaf = leafOf(entry);
      entries.push(entry);
      rows.push(entryRow(entry, leaf, tree.add(leafHash(leaf))));
    }
    await together(
      () => insertRows(tx, 'audit_entries', rows),
      () => recordServing(tx, upcastBatch(events), entries),
    );
  },
};
