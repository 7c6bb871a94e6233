import { levelWithin, nodeHash, type Span } from './merkle.js';

/** RFC 9162's inclusion (2.1.3) and consistency (2.1.4) proofs. */

export interface TreeHead {
  readonly size: number;
  readonly root: Buffer;
}

/** Walks from the root towards leaf `index` until `arrived`. Siblings come from the bottom up. */
function descend(size: number, index: number, arrived: (node: Span) => boolean) {
  let node: Span = { start: 0, end: size };
  const siblings: Span[] = [];
  while (!arrived(node)) {
    const middle = node.start + 2 ** levelWithin(node.end - node.start - 1);
    const left = { start: node.start, end: middle };
    const right = { start: middle, end: node.end };
    siblings.unshift(index < middle ? right : left);
    node = index < middle ? left : right;
  }
  return { node, siblings };
}

/** The nodes whose hashes prove that leaf `index` is in the tree of `size`, for index < size. */
export const inclusionSpans = (index: number, size: number): Span[] =>
  descend(size, index, ({ start, end }) => end - start === 1).siblings;

/** The nodes that prove that the tree of `size` extends that of `from`, for 1 ≤ from ≤ size. */
export function consistencySpans(from: number, size: number): Span[] {
  const { node, siblings } = descend(size, from - 1, ({ end }) => end === from);
  // A node that starts the tree is the earlier tree itself, whose root the verifier has.
  return node.start === 0 ? siblings : [node, ...siblings];
}

export function provesInclusion(
  { size, root }: TreeHead,
  index: number,
  hashOfLeaf: Buffer,
  path: readonly Buffer[],
): boolean {
  if (index < 0 || index >= size) return false;
  const spans = inclusionSpans(index, size);
  const climb = (hash: Buffer, sibling: Buffer, step: number) =>
    (spans[step]?.start ?? 0) > index ? nodeHash(hash, sibling) : nodeHash(sibling, hash);
  return path.length === spans.length && path.reduce(climb, hashOfLeaf).equals(root);
}

export function provesConsistency(earlier: TreeHead, later: TreeHead, path: readonly Buffer[]) {
  const { size } = earlier;
  if (size < 1 || size > later.size) return false;
  const { node, siblings } = descend(later.size, size - 1, ({ end }) => end === size);
  const [seed, ...hashes] = node.start === 0 ? [earlier.root, ...path] : path;
  if (seed === undefined || hashes.length !== siblings.length) return false;
  let [earlierRoot, laterRoot] = [seed, seed];
  for (const [step, hash] of hashes.entries()) {
    const isNew = (siblings[step]?.start ?? 0) >= size;
    if (!isNew) earlierRoot = nodeHash(hash, earlierRoot);
    laterRoot = isNew ? nodeHash(laterRoot, hash) : nodeHash(hash, laterRoot);
  }
  return earlierRoot.equals(earlier.root) && laterRoot.equals(later.root);
}
