import { UriTemplate } from '@modelcontextprotocol/sdk/shared/uriTemplate.js';
import fc from 'fast-check';
import t from 'tap';
import {
  isMatchable,
  MAX_MATCHED_URI,
  spellingKey,
  spellingKeys,
} from '../../../domain/gateway/uri-spelling.js';
import {
  createTemplateParser,
  matcherOf,
  MAX_TEMPLATE_VARIABLES,
} from '../../../domain/gateway/uri-template.js';

function matchesTemplate(template, uri) {
  const parsed = createTemplateParser()(template);
  return parsed !== undefined && matcherOf(uri)(parsed);
}

t.test('a template matches its expansions and nothing beyond them', async (t) => {
  const cases = [
    [
      'doc://a/{id}',
      ['doc://a/1', 'doc://a/x%2Fy', 'doc://a/x:y'],
      ['doc://a/', 'doc://a/1/2', 'doc://a/1?x', 'doc://a/1\\2', 'doc://b/1'],
    ],
    ['doc://{a}-{b}.txt', ['doc://x-y-z.txt'], ['doc://x-yatxt', 'doc://x-y.txt/more']],
    ['file:///{+path}/raw', ['file:///a/raw/b/raw'], ['file:///a/cooked']],
    ['doc://a{/x,y}', ['doc://a', 'doc://a/1', 'doc://a/1/2'], ['doc://a/1/2/3', 'doc://ab']],
    ['doc://a{/path*}', ['doc://a/1/2/3'], ['doc://a/1?x']],
    ['doc://a{.ext}{#part}', ['doc://a.md', 'doc://a#x/y'], ['doc://a.md/x']],
    [
      'doc://a{?q,n:3}',
      ['doc://a', 'doc://a?q=', 'doc://a?n=1', 'doc://a?q=a/b&n=1'],
      ['doc://a?admin=1', 'doc://a?q=1&admin=1', 'doc://a&n=1'],
    ],
    ['doc://a?v=1{&all*}', ['doc://a?v=1&x=1&y=2'], ['doc://a?v=2']],
    ['doc://a{;x}', ['doc://a;x=1'], ['doc://a;y=1']],
    ['doc://{unclosed', ['doc://{unclosed'], ['doc://a']],
  ];
  for (const [template, matching, others] of cases) {
    t.same(
      [matching, others].flat().filter((uri) => matchesTemplate(template, uri)),
      matching,
      template,
    );
  }
});

t.test('whatever the official SDK expands a template to matches it', async (t) => {
  const value = fc.string({ minLength: 1, unit: fc.constantFrom(...Array.from('ab/?#&=;,. é')) });
  const templates = fc.constantFrom(
    'x://{a}/{b}',
    'x://{a}{b}',
    'x://{+a}/b{?b}',
    'x://h{/a}{.b}',
    'x://h{?a,b}',
    'x://{a}{#b}',
  );
  const property = fc.property(templates, value, value, (template, a, b) =>
    matchesTemplate(template, new UriTemplate(template).expand({ a, b })),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

t.test('dot segments are refused in every spelling', async (t) => {
  const refused = [
    '..',
    '.',
    'a/../b',
    '%2e%2E/b',
    '.%2e',
    'a%2F..%2Fb',
    '%252e%252e/b',
    '%25252525252e',
    '..\\b',
    '..%5cb',
    '.\t./b',
    '.%09./b',
    '..;/b',
    'a/..?x',
    'a?p=../b',
    'v../b',
    '%ff/%2e%2e/b',
  ];
  const allowed = ['.hidden', 'a..b', 'v1.2/notes.', 'main...next', '100%', 'a%20b'];
  t.same(
    [...refused, ...allowed].filter((path) => isMatchable(`file:///public/${path}`)),
    allowed,
  );
  t.notOk(isMatchable('file:../a'));
});

t.test('a template that would make a regular expression backtrack is answered', async (t) => {
  const [uri, variables] = [MAX_MATCHED_URI, MAX_TEMPLATE_VARIABLES];
  const text = 'a'.repeat(uri);
  t.notOk(matchesTemplate(`${'{x}'.repeat(variables)}!`, text));
  t.ok(matchesTemplate('{x}'.repeat(variables), text));
  t.notOk(matchesTemplate('{x}'.repeat(variables + 1), text));
  t.same([isMatchable(text), isMatchable(`${text}a`)], [true, false]);
});

const isWithheld = (withheld, uri) => spellingKeys(uri).includes(spellingKey(withheld));

t.test('a withheld URI is known in each of its spellings, and others are not', async (t) => {
  const spellings = {
    'doc://a': ['DOC://A', 'doc://%61', 'doc://%2561', 'doc://a/', 'doc://a#top', 'doc://a?v=1'],
    'https://example.com/a/b': [
      'https://example.com:443/a/b',
      'https://me@example.com./a//b',
      'https://example.com/a%2Fb',
      'https://example.com/a%5Cb',
      'https://example.com/a/b%20',
    ],
    'file:///docs/café menu': [
      'file://localhost/docs/cafe%CC%81+menu',
      'file:/docs/caf%C3%A9%20menu',
    ],
    'db://rows?a=1&b=2': ['db://rows?b=2&a=1', 'db://rows/?a=%31&b=2#x'],
    'not a uri': ['NOT%20a%20uri'],
  };
  for (const [withheld, uris] of Object.entries(spellings)) {
    for (const uri of uris) t.ok(isWithheld(withheld, uri), uri);
  }
  for (const uri of ['doc://ab', 'doc://a/b', 'other://a'])
    t.notOk(isWithheld('doc://a', uri), uri);
  t.notOk(isWithheld('db://rows?a=1', 'db://rows?a=2'));
  t.notOk(isWithheld('doc://a#one', 'doc://a#two'));
});

t.test('no choice of characters to encode hides a withheld URI', async (t) => {
  const characters = fc.array(
    fc.tuple(fc.constantFrom(...'aB7é/ ?=&#:@.日'.split('')), fc.boolean()),
  );
  const encode = (character) => Buffer.from(character).toString('hex').replace(/../g, '%$&');
  const property = fc.property(fc.constantFrom('doc://', 'https://', ''), characters, (head, all) =>
    isWithheld(
      head + all.map(([character]) => character).join(''),
      head + all.map(([each, isEncoded]) => (isEncoded ? encode(each) : each)).join(''),
    ),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }));
});
