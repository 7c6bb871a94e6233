import { randomUUID } from 'node:crypto';
import { callLeaf, callSeals } from '../../domain/audit/call-seal.js';
import { growingTree, leafHash } from '../../domain/audit/merkle.js';
import type { CallRecord } from '../../domain/calls/record-schema.js';
import { systemCommand, type Commands } from '../command.js';
import { paced } from '../main-thread.js';
import type { CallSeals, SealedBatch } from '../ports/audit.js';

const CALLS_PER_SEAL = 5000;

/** `records` are in the order of their times. */
async function batchOf(records: readonly CallRecord[]): Promise<SealedBatch | undefined> {
  const [first, last] = [records[0], records.at(-1)];
  if (first === undefined || last === undefined) return undefined;
  const tree = growingTree();
  const hashes: Buffer[] = [];
  for await (const record of paced('seals', records)) {
    const hash = leafHash(callLeaf(record));
    tree.add(hash);
    hashes.push(hash);
  }
  const root = tree.root().toString('base64');
  const seal = {
    id: randomUUID(),
    count: records.length,
    root,
    firstAt: first.at,
    lastAt: last.at,
  };
  return { seal, hashes };
}

/**
 * Seals the call records that wait. A seal is stored before its event is written, and writing that
 * twice changes nothing, so after a crash or a lost lease each record is in exactly one seal.
 */
export async function sealCalls(
  { seals, commands }: { readonly seals: CallSeals; readonly commands: Commands },
  signal: AbortSignal,
  batchSize = CALLS_PER_SEAL,
) {
  for (let isFull = true; isFull && !signal.aborted;) {
    const records = await seals.unsealed(batchSize);
    const batch = await batchOf(records);
    if (batch) await seals.store(batch, records);
    for (const data of await seals.unrecorded()) {
      await commands.recordOnce(systemCommand(), callSeals, data.id, { type: 'CallsSealed', data });
      await seals.markRecorded(data.id);
    }
    isFull = records.length === batchSize;
  }
  await seals.prune();
}
