import fc from 'fast-check';
import t from 'tap';
import {
  arrayText,
  elements,
  jsonProblem,
  mapStrings,
  members,
  objectText,
  stringOf,
} from '../../../domain/json/raw-json.js';

const SEEDED = { seed: 1, numRuns: 400 };
const awkward = fc.string({ unit: fc.constantFrom('😀', ...'"\\{}[],: \na\u0000'.split('')) });
const value = fc.oneof(fc.jsonValue(), awkward, fc.dictionary(awkward, fc.array(awkward)));
const indent = fc.constantFrom('', '\t', '\r\n ');
const same = (json, expected) => JSON.stringify(JSON.parse(json)) === JSON.stringify(expected);
const depthOf = (v) =>
  v && typeof v === 'object' ? 1 + Math.max(0, ...Object.values(v).map(depthOf)) : 0;

t.test('an object taken apart and put together is the same, however it is spaced', async (t) => {
  const holds = (object, space) =>
    same(objectText(members(` ${JSON.stringify(object, null, space)} `)), object);
  t.doesNotThrow(() =>
    fc.assert(fc.property(fc.dictionary(awkward, value), indent, holds), SEEDED),
  );
});

t.test('so is an array', async (t) => {
  const holds = (array, space) =>
    same(arrayText(elements(` ${JSON.stringify(array, null, space)} `)), array);
  t.doesNotThrow(() => fc.assert(fc.property(fc.array(value), indent, holds), SEEDED));
});

t.test('numbers keep their digits', async (t) => {
  const found = members('{"big": 9223372036854775807 ,"list":[1.0,-0, 1e999]}');
  t.equal(found.get('big'), '9223372036854775807');
  t.strictSame(elements(found.get('list')), ['1.0', '-0', '1e999']);
});

t.test('a repeated or escaped key leaves one member, the one that was inspected', async (t) => {
  const repeats = [];
  const found = members('{"name":"safe","n\\u0061me":"ot\\u0068er"}', (key) => repeats.push(key));
  t.equal(stringOf(found.get('name')), 'other');
  t.equal(objectText(found), '{"name":"ot\\u0068er"}');
  t.strictSame(repeats, ['name']);
});

t.test('a value of another type has no members, elements or string', async (t) => {
  for (const json of ['null', '1', undefined]) {
    t.strictSame(
      [members(json), elements(json), stringOf(json)],
      [undefined, undefined, undefined],
    );
  }
  t.equal(members('[]'), undefined);
  t.equal(elements('"[]"'), undefined);
});

t.test('anything but one strict JSON value is malformed', async (t) => {
  for (const text of ['', '{', '{"a":1,}', '[01]', "'a'", '"\n"', '"\\x"', '{} {}', 'NaN', '"a']) {
    t.equal(jsonProblem(text), 'malformed', JSON.stringify(text));
  }
});

t.test('a text is well formed exactly when JSON.parse takes it', async (t) => {
  const piece = fc.constantFrom(
    ...'{}[]:,"\\ \n\t\v\0-+.0e1uEé'.split(''),
    'true',
    'nul',
    '"a":',
    '\\u00e9',
    '',
  );
  const edited = fc
    .tuple(value, fc.nat(), fc.nat(2), fc.array(piece, { maxLength: 3 }))
    .map(([v, place, cut, pieces]) => {
      const text = JSON.stringify(v);
      const at = place % (text.length + 1);
      return text.slice(0, at) + pieces.join('') + text.slice(at + cut);
    });
  function agrees(text) {
    try {
      JSON.parse(text);
    } catch {
      return jsonProblem(text) === 'malformed';
    }
    return jsonProblem(text) === undefined;
  }
  t.doesNotThrow(() => fc.assert(fc.property(edited, agrees), { ...SEEDED, numRuns: 3000 }));
});

t.test('depth is exact, ignores brackets in strings, and needs no stack', async (t) => {
  const holds = (v) =>
    jsonProblem(JSON.stringify([v]), depthOf(v) + 1) === undefined &&
    jsonProblem(JSON.stringify([v]), depthOf(v)) === 'too_deep';
  t.doesNotThrow(() => fc.assert(fc.property(value, holds), SEEDED));
  t.equal(jsonProblem('['.repeat(2 ** 20)), 'too_deep');
});

t.test('rewriting strings touches nothing else', async (t) => {
  const rewritten = mapStrings('{"a": ["\\u0061\\\\", 1.0, "\\u0062"]}', (s) =>
    s.replace('a', '"'),
  );
  t.equal(rewritten, '{"\\"": ["\\"\\\\", 1.0, "\\u0062"]}');
});
