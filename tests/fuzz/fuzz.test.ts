import t from 'tap';
import { findSlow, findWrong } from './search.js';
import { TARGETS } from './targets/all.js';
import { compileInClient } from './targets/schema.js';

const RUNS = { json: 300, templates: 500, schema: 200, events: 200 };

for (const [name, target] of Object.entries(TARGETS)) {
  t.test(`the target ${name} gets no generated input wrong`, async (t) => {
    t.equal(await findWrong(target, 1, RUNS[name]), undefined);
  });
}

t.test('schemas that were found to fail the client are invalid', async (t) => {
  const finds = [
    { not: { $id: 'http://json-schema.org/draft-07/schema' } },
    { $id: '%', not: { $id: 'a' } },
    { $id: 'https://a\\b.example/s', not: { $id: 'a' } },
    { $id: 'é:' },
    { $id: 'urn:ab' },
    { $id: 'urn:a:bé' },
    { $id: 'a', not: { $id: '#/' } },
    { $id: 'a', not: { $id: '%61' } },
    { $id: 'a#b', not: { $anchor: 'b' } },
    { $id: 'a', examples: { $id: 'a' } },
    { examples: { $anchor: '1' } },
    { $ref: '/' },
    { $id: 'a', $ref: '../a' },
    { $id: '#a', $ref: '#a' },
    { $id: '%61', $ref: 'a' },
  ];
  for (const find of finds) {
    t.throws(() => compileInClient(find), JSON.stringify(find));
    t.match(TARGETS.schema.run(find), /^outputSchema: /, JSON.stringify(find));
  }
});

t.test('schemas with the ids that generators write stay valid', async (t) => {
  const properties = { a: { $id: '#/properties/a', items: { $ref: '#/$defs/b%20c' } } };
  for (const $id of [undefined, 'root', 'urn:example:root', 'http://example.com/root.json#']) {
    const schema = { $id, properties, $defs: { 'b c': {} }, examples: [{ $id: '%' }] };
    t.doesNotThrow(() => compileInClient(schema));
    t.equal(TARGETS.schema.run(schema), undefined, $id);
  }
});

t.test('the search finds a planted wrong result, and makes its input small', async (t) => {
  function check(text) {
    if (text.includes('\\"')) throw new Error('planted');
  }
  const { input, problem } = await findWrong({ ...TARGETS.json, check }, 1, 300);
  t.same([problem, input.length < 20], ['Wrong: planted', true]);
});

t.test('the search finds a planted quadratic cost, and passes a linear one', async (t) => {
  const target = { ...TARGETS.json, maxBytes: 16_384, run() {}, check() {} };
  const commas = (text) => text.split(',').length;
  const search = (cost) => findSlow(target, 1, 30, (_, text) => cost(commas(text)));
  t.match((await search((count) => count ** 2 / 1e4)).find.problem, /^(Slow|Steep): /);
  t.equal((await search((count) => count / 1e3)).find, undefined);
});
