import fc from 'fast-check';
import t from 'tap';
import { keyOf, SortedMap } from '../../domain/sorted-map.js';

const key = fc.string({ unit: fc.constantFrom('a', 'b', 'c', 'é'), maxLength: 5 });
const group = fc.constantFrom('x', 'xy', 'y');
const changes = fc.array(fc.tuple(key, fc.option(group, { nil: undefined })), { size: 'medium' });

t.test('every version of a map keeps its own entries, in the order of each index', async (t) => {
  let largest = 0;
  const property = fc.property(fc.array(changes), group, key, (steps, wanted, after) => {
    let map = SortedMap.empty({ group: (value) => [keyOf(value.group, value.id)] });
    const model = new Map();
    const versions = steps.map((step) => {
      const entries = step.map(([id, group]) => [id, group && { id, group }]);
      for (const [id, value] of entries) model.set(id, value);
      map = map.with(entries);
      const values = [...model.keys()].sort().flatMap((id) => model.get(id) ?? []);
      return { map, values };
    });
    const same = (found, expected) => JSON.stringify([...found]) === JSON.stringify(expected);
    return versions.every(({ map, values }) => {
      largest = Math.max(largest, map.size);
      const later = values.filter(({ id }) => id > after);
      const inGroup = later.filter((value) => value.group === wanted);
      return (
        same(map.values(), values) &&
        same(map.values(after), later) &&
        same(map.by('group').inGroup(wanted, after), inGroup) &&
        values.every((value) => map.get(value.id) === value)
      );
    });
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
  t.ok(largest > 64, 'the maps have several nodes');
});
