// URI templates, against a plain matcher. An input is a server's templates and one URI.
import { deepStrictEqual } from 'node:assert/strict';
import fc from 'fast-check';
import {
  isMatchable,
  MAX_MATCHED_URI,
  spellingKeys,
} from '../../../domain/gateway/uri-spelling.js';
import { createTemplateParser, matcherOf } from '../../../domain/gateway/uri-template.js';
import { matchesTemplate } from './reference-matcher.js';

const OPERATORS = ['', '', '+', '#', '.', '/', ';', '?', '&'];
const PIECES = String.raw`a a a b ab / / ? # ; & = . , \ a= ?a= &b= ;a= %41 é 😀 { } *`.split(' ');

const text = (maxLength) => fc.string({ unit: fc.constantFrom(...PIECES), maxLength });
const name = fc.constantFrom('a', 'b', 'a*', 'a:3', 'a:3*', '', 'a=');

/** A part of a template, and what it may stand for in a URI. */
const expression = fc
  .tuple(
    fc.constantFrom(...OPERATORS),
    fc.array(fc.tuple(name, text(2)), { minLength: 1, maxLength: 3 }),
  )
  .map(([operator, variables]) => {
    const label = (each) => (/[;?&]/.test(operator) ? `${each.charAt(0)}=` : '');
    const separator = operator === '?' ? '&' : /[./;&]/.test(operator) ? operator : ',';
    const values = variables.flatMap(([each, value]) => (value ? [label(each) + value] : []));
    const lead = values.length > 0 ? operator.replace('+', '') : '';
    return [
      `{${operator}${variables.map(([each]) => each).join()}}`,
      lead + values.join(separator),
    ];
  });
const parts = fc.array(
  fc.oneof(
    expression,
    text(2).map((each) => [each, each]),
  ),
  { maxLength: 4 },
);

/** The templates share a beginning, and the URI is close to an expansion of one of them. */
const inputs = fc
  .tuple(parts, fc.array(parts, { minLength: 1, maxLength: 6 }), fc.nat())
  .map(([shared, endings, chosen]) => {
    const joined = (ending, side) => [...shared, ...ending].map((part) => part[side]).join('');
    const uri = joined(endings[chosen % endings.length], 1);
    return { templates: endings.map((ending) => joined(ending, 0)), uri };
  });

function matching({ templates, uri }) {
  const matches = matcherOf(uri);
  return templates.map(createTemplateParser()).map((each) => each !== undefined && matches(each));
}

export const templates = {
  inputs,
  tokens: [
    ...PIECES,
    ...OPERATORS.map((operator) => `{${operator}a}`),
    ',a',
    '%25',
    'http://',
    'ﷺ',
  ],
  maxBytes: 512 * 1024,
  fits: ({ templates, uri }) =>
    uri.length <= MAX_MATCHED_URI &&
    templates.length <= 500 &&
    templates.every(({ length }) => length <= 1000),
  allowance: { ms: 50, msPerKiB: 0.3 },

  run(input) {
    isMatchable(input.uri);
    spellingKeys(input.uri);
    matching(input);
  },

  check(input) {
    const expected = input.templates.map((template) => matchesTemplate(template, input.uri));
    deepStrictEqual(matching(input), expected);
  },
};
