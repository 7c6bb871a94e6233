import fc from 'fast-check';
import t from 'tap';
import {
  consistencySpans,
  inclusionSpans,
  provesConsistency,
  provesInclusion,
} from '../../../domain/audit/merkle-proofs.js';
import {
  combine,
  growingTree,
  leafHash,
  rootOf,
  subtreesOf,
} from '../../../domain/audit/merkle.js';
import {
  consistencyPath,
  inclusionPath,
  rootByPath,
  treeHash,
} from '../../support/reference-tree.js';

const LEAVES = Array.from({ length: 130 }, (_, i) => `leaf ${i}`);
const first = (size) => LEAVES.slice(0, size);
const head = (size) => ({ size, root: treeHash(first(size)) });
const OTHER = leafHash('other');

/** As the read model keeps them: for each leaf, the subtrees that end with it. */
const tree = growingTree();
const stored = LEAVES.map((leaf) => tree.add(leafHash(leaf)));
const subtreeHashes = (span) => subtreesOf(span).map(({ last, level }) => stored[last][level]);
const hashesOf = (spans) => spans.map((span) => combine(subtreeHashes(span)));

const placeAmong = (max) =>
  fc
    .integer({ min: 1, max })
    .chain((size) => fc.tuple(fc.integer({ min: 0, max: size - 1 }), fc.constant(size)));
const holds = (t, max, property) =>
  t.doesNotThrow(() =>
    fc.assert(
      fc.property(placeAmong(max), ([index, size]) => property(index, size)),
      { seed: 1 },
    ),
  );
const same = (a, b) => a.length === b.length && Buffer.concat(a).equals(Buffer.concat(b));

/** Each way of getting a path wrong in one place. */
const spoiled = (path) => [
  [...path, OTHER],
  ...path.flatMap((_, i) => [path.with(i, OTHER), path.toSpliced(i, 1)]),
];

t.test("the roots are those of Certificate Transparency's test vectors", async (t) => {
  const leaves = [
    '',
    '00',
    '10',
    '2021',
    '3031',
    '40414243',
    '5051525354555657',
    '606162636465666768696a6b6c6d6e6f',
  ];
  const hashes = leaves.map((hex) => leafHash(Buffer.from(hex, 'hex')));
  t.same(
    [0, 1, 8].map((size) => rootOf(hashes.slice(0, size)).toString('hex')),
    [
      'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855',
      '6e340b9cffb37a989ca544e6bb780a2c78901d3fb33738768511a30617afa01d',
      '5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328',
    ],
  );
});

t.test('every root and proof of up to 33 leaves is the one that the RFC defines', async (t) => {
  const wrong = [];
  for (let size = 1; size <= 33; size++) {
    const later = head(size);
    if (!hashesOf([{ start: 0, end: size }])[0].equals(later.root)) wrong.push({ size });
    for (let index = 0; index < size; index++) {
      const path = hashesOf(inclusionSpans(index, size));
      const link = hashesOf(consistencySpans(index + 1, size));
      const isRight =
        same(path, inclusionPath(index, first(size))) &&
        same(link, consistencyPath(index + 1, first(size))) &&
        provesInclusion(later, index, leafHash(LEAVES[index]), path) &&
        provesConsistency(head(index + 1), later, link);
      if (!isRight) wrong.push({ size, index });
    }
  }
  t.same(wrong, []);
});

t.test('a tree that is resumed from its stored edge grows to the same root', async (t) => {
  holds(t, LEAVES.length, (start, size) => {
    const resumed = growingTree(start, subtreeHashes({ start: 0, end: start }));
    for (const leaf of LEAVES.slice(start, size)) resumed.add(leafHash(leaf));
    return resumed.root().equals(head(size).root);
  });
});

t.test('an inclusion proof holds for no other leaf, place, root or path', async (t) => {
  holds(t, LEAVES.length, (index, size) => {
    const right = [head(size), index, leafHash(LEAVES[index]), inclusionPath(index, first(size))];
    const wrong = [
      right.with(0, { size, root: OTHER }),
      ...[index - 1, index + 1, size].map((place) => right.with(1, place)),
      right.with(2, OTHER),
      ...spoiled(right[3]).map((path) => right.with(3, path)),
    ];
    return provesInclusion(...right) && !wrong.some((each) => provesInclusion(...each));
  });
});

t.test('a consistency proof holds for no other history or path', async (t) => {
  holds(t, LEAVES.length, (index, size) => {
    const right = [head(index + 1), head(size), consistencyPath(index + 1, first(size))];
    const rewritten = first(size).with(index, 'rewritten');
    const wrong = [
      right.with(0, { size: index + 1, root: OTHER }),
      right.with(0, head(0)),
      right.with(0, { ...right[0], size: size + 1 }),
      right.with(1, { size, root: OTHER }),
      [right[0], { size, root: treeHash(rewritten) }, consistencyPath(index + 1, rewritten)],
      ...spoiled(right[2]).map((path) => right.with(2, path)),
    ];
    return provesConsistency(...right) && !wrong.some((each) => provesConsistency(...each));
  });
});

t.test('proofs agree with the RFC in trees whose size needs more than 32 bits', async (t) => {
  holds(t, 10 ** 15 - 1, (index, size) => {
    const path = inclusionSpans(index, size).map(({ start }) => leafHash(`${start}`));
    const root = rootByPath(index, size, OTHER, path);
    return provesInclusion({ size, root }, index, OTHER, path);
  });
});
