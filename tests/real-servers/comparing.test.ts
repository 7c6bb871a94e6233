import t from 'tap';
import { differencesBetween, steadied, surprisesIn } from './comparing.js';
import { renamingOf } from './renaming.js';

const ROW = { path: '*/list > ttlMs', becomes: () => 0 };
const judged = (gateway) =>
  surprisesIn(
    differencesBetween({ 'tools/list': { a: [1] } }, { 'tools/list': gateway }),
    [ROW],
    's',
  );

t.test('a row explains only its own path and value', async (t) => {
  t.strictSame(judged({ a: [1], ttlMs: 0 }), []);
  t.strictSame(judged({ a: [1, 2], ttlMs: 0 }), ['tools/list > a > 1: undefined became 2']);
  t.ok(judged({ a: [1], ttlMs: 5 }).includes('tools/list > ttlMs: undefined became 5'));
});

t.test('a row that explains nothing is a surprise', async (t) => {
  t.strictSame(judged({ a: [1] }), ['Listed, but does not occur: */list > ttlMs']);
});

t.test('a value that is said to vary must occur', async (t) => {
  t.strictSame(steadied({ at: 'at 12' }, [/\d+/g]), { at: 'at (varies)' });
  t.throws(() => steadied({ at: 'never' }, [/\d+/g]), /Nothing matches/);
});

t.test("a name that a gateway failed to rename does not pass for the server's own", async (t) => {
  const { undo } = renamingOf('s');
  const own = { tools: [{ name: 'a' }], uri: 'x://y' };
  t.strictSame(undo({ tools: [{ name: 's__a' }], uri: 'omp://s/x://y' }), own);
  t.equal(differencesBetween(own, undo(own)).length, 2);
});
