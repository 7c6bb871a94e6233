import type { Sql } from 'postgres';
import type { EventStore } from '../../../application/ports/event-store.js';
import { entryOf, leafOf } from '../../../domain/audit/leaf.js';
import { growingTree, leafHash } from '../../../domain/audit/merkle.js';
import { createAuditSigner } from '../../../infrastructure/audit/signer-table.js';
import { eventsBetween } from '../../../infrastructure/event-store/reading.js';
import { storedEntries, treeSize } from '../../../projections/audit-log/tree-queries.js';
import { outcomesOf, problemsOr } from './finding.js';

const { ok, failed } = outcomesOf('audit');

/** Works the tree out again from the events, and holds the read model and the signer to it. */
export async function checkAuditTree(sql: Sql, store: EventStore) {
  // Both are read before the head, so that neither can be ahead of it.
  const signed = (await createAuditSigner(sql).load())?.signed;
  const projected = await treeSize(sql);
  const tree = growingTree();
  let extendsSigned = signed === undefined;
  let differsAt: number | undefined;
  for await (const events of eventsBetween(store, undefined, await store.head())) {
    const stored = await storedEntries(sql, tree.size(), events.length);
    for (const event of events) {
      const entry = entryOf(event, tree.size());
      if (entry === undefined) continue;
      const leaf = leafOf(entry);
      const hashes = Buffer.concat(tree.add(leafHash(leaf)));
      const row = stored.get(entry.index);
      const agrees = row?.leaf === leaf && row.hashes.equals(hashes);
      if (entry.index < projected && !agrees) differsAt ??= entry.index;
      if (tree.size() === signed?.size) extendsSigned = tree.root().equals(signed.root);
    }
  }
  if (projected > tree.size()) differsAt ??= tree.size();
  if (!extendsSigned) {
    return [
      failed(
        `The events no longer give the checkpoint of size ${signed?.size} that was signed for them.`,
        'Events were changed or lost. Keep this storage as evidence and do not rebuild it. ' +
          'Restore the latest backup whose audit log extends the checkpoints that you hold.',
      ),
    ];
  }
  return problemsOr(
    ok(`The events give ${tree.size()} entries, with the root ${tree.root().toString('base64')}.`),
    differsAt !== undefined &&
      failed(
        `The stored audit log differs from the events, first at entry ${differsAt}.`,
        'Find out who changed which of the two. If the events are right, run ' +
          '"mcp-ledger projections rebuild audit-log".',
      ),
  );
}
