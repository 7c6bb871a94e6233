import type { Sql } from 'postgres';
import { outcomesOf, problemsOr } from '../../application/ports/findings.js';
import { entryOf, leafOf, parseLeaf } from '../../domain/audit/leaf.js';
import { growingTree, leafHash } from '../../domain/audit/merkle.js';
import type { Recorded } from '../../domain/events.js';
import { spanHashes, storedEntries, treeSize } from './tree-queries.js';

const { ok, failed } = outcomesOf('audit');

type Comparison = Awaited<ReturnType<typeof compareTree>>;

export async function storedRoot(sql: Sql) {
  const [root] = await spanHashes(sql, [{ start: 0, end: await treeSize(sql) }]);
  return root?.toString('base64');
}

/** Works the tree out again from the events, and holds the read model and the signer to it. */
export async function compareTree(
  sql: Sql,
  signed: { size: number; root: Buffer } | undefined,
  readLog: () => Promise<AsyncIterable<Recorded[]>>,
) {
  // Read before the log, so that it cannot be ahead of it.
  const projected = await treeSize(sql);
  const tree = growingTree();
  let extendsSigned = signed === undefined;
  let differsAt: number | undefined;
  for await (const events of await readLog()) {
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
  return { tree, projected, signed, extendsSigned, differsAt };
}

/** The stored entries from the first that the events no longer give. */
export async function lossOf(sql: Sql, { tree, projected, extendsSigned, differsAt }: Comparison) {
  const kept = differsAt ?? tree.size();
  const lost = [...(await storedEntries(sql, kept, projected - kept)).values()];
  const entries = lost.map(({ leaf }) => parseLeaf(leaf)).sort((a, b) => a.index - b.index);
  return { kept, lost: entries, extendsSigned };
}

export function findingsOf({ tree, signed, extendsSigned, differsAt }: Comparison) {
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
