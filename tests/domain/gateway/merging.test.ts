import fc from 'fast-check';
import t from 'tap';
import { mergeSelections } from '../../../domain/gateway/merging.js';
import { mergeSets } from '../../../domain/merge.js';

const [SLUGS, NAMES] = [
  ['a', 'b'],
  ['x', 'y', 'z'],
];
const tools = (...names) => names.map((name) => ({ kind: 'tool' as const, name }));
const entry = (slug, names?) => ({ slug, serverId: slug, capabilities: names && tools(...names) });

const sets = fc.shuffledSubarray(NAMES);
/** A server is out (null), whole (undefined) or selected by name. */
const side = fc.oneof(fc.constant(null), fc.constant(undefined), sets, sets);
const selections = fc
  .tuple(side, side)
  .map((sides) => sides.flatMap((names, at) => (names === null ? [] : entry(SLUGS[at], names))));

const holds = (t, values, property) =>
  t.doesNotThrow(() =>
    fc.assert(fc.property(values, values, values, property), { seed: 1, numRuns: 2000 }),
  );

/** Whether an item is in, once each edit's change to it is applied. */
const expected = (base, mine, theirs) => (base ? mine && theirs : mine || theirs);

const serves = (selection, slug, name) =>
  selection.some(
    (each) => each.slug === slug && (each.capabilities?.some((c) => c.name === name) ?? true),
  );

t.test('a set loses what either edit removed, and gains once what either added', async (t) => {
  holds(t, sets, (...sides: [string[], string[], string[]]) => {
    const [base, mine, theirs] = sides.map((set) => (name) => set.includes(name));
    const wanted = NAMES.filter((name) => expected(base(name), mine(name), theirs(name)));
    return (
      mergeSets(...sides)
        .toSorted()
        .join() === wanted.join()
    );
  });
});

t.test('a server that does not clash serves just what the two edits meant', async (t) => {
  holds(t, selections, (base, mine, theirs) => {
    const { value, clashes } = mergeSelections(base, mine, theirs);
    return SLUGS.filter((slug) => !clashes.includes(slug)).every((slug) =>
      NAMES.every((name) => {
        const [before, first, second] = [base, mine, theirs].map((it) => serves(it, slug, name));
        return serves(value, slug, name) === expected(before, first, second);
      }),
    );
  });
});

t.test(
  'a clash takes two different changes, is the same from each side, and shows mine',
  async (t) => {
    const reordered = (selection) =>
      selection.map((each) => ({ ...each, capabilities: each.capabilities?.toReversed() }));
    holds(t, selections, (base, mine, theirs) => {
      const clashesOf = (a, b) => mergeSelections(base, a, b).clashes.toSorted().join();
      const { value, clashes } = mergeSelections(base, mine, theirs);
      return (
        clashesOf(reordered(base), theirs) + clashesOf(mine, reordered(mine)) === '' &&
        clashesOf(mine, theirs) === clashesOf(theirs, mine) &&
        clashes.every((slug) =>
          NAMES.every((n) => serves(value, slug, n) === serves(mine, slug, n)),
        )
      );
    });
  },
);

t.test('a server that both added is one, though mine has no id yet', async (t) => {
  const mine = [{ slug: 'a', capabilities: tools('x') }];
  t.strictSame(mergeSelections([], mine, [entry('a', ['y'])]), {
    value: [entry('a', ['y', 'x'])],
    clashes: [],
  });
});
