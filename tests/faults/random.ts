import { createHash } from 'node:crypto';

/** The same `names` give the same choices, whatever other sources are asked in between. */
export function randomSource(...names) {
  let drawn = 0;
  const next = () =>
    createHash('sha256')
      .update(`${names.join(' ')} ${drawn++}`)
      .digest()
      .readUInt32BE() /
    2 ** 32;
  return {
    chance: (probability) => next() < probability,
    between: (least, most) => Math.round(least + next() * (most - least)),
    pick: (items) => items[Math.floor(next() * items.length)],
    shuffled: (items) =>
      items
        .map((item) => ({ item, rank: next() }))
        .sort((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
  };
}
