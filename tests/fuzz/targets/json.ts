// Raw JSON, against `JSON.parse`. An input is a text.
import { deepStrictEqual, equal } from 'node:assert/strict';
import fc from 'fast-check';
import { isContainer, isRecord } from '../../../domain/json/parsed-json.js';
import {
  arrayText,
  elements,
  jsonProblem,
  mapStrings,
  members,
  nestsDeeperThan,
  objectText,
  stringOf,
} from '../../../domain/json/raw-json.js';

const IN_STRINGS = String.raw`a a \\ \" \\\" \u0061 \u0022 \ud83d \n \/ { } [ ] , : é 😀 __proto__`;
const SCALARS = 'null true false 0 -0 1.0 -1e999 1E+2 9223372036854775807'.split(' ');
const MAX_DEPTH = 5;

const space = fc.constantFrom('', '', ' ', '\t', '\r\n');
const spaced = (inner) => fc.tuple(space, inner, space).map((parts) => parts.join(''));
const unit = fc.constantFrom(' ', ...IN_STRINGS.split(' '));
const string = fc.string({ unit, maxLength: 3 }).map((inner) => `"${inner}"`);
const within = (open, close, item) =>
  fc.tuple(fc.array(item, { maxLength: 4 }), space).map(([all, gap]) => open + all + gap + close);
const { value } = fc.letrec((tie) => ({
  value: spaced(
    fc.oneof(
      { maxDepth: 4, depthSize: 'large' },
      fc.oneof(fc.constantFrom(...SCALARS), string),
      within('[', ']', tie('value')),
      within('{', '}', tie('member')),
    ),
  ),
  member: fc.tuple(spaced(string), tie('value')).map((parts) => parts.join(':')),
}));

/** The value, built by the raw functions wherever they apply. */
function rebuilt(text) {
  const [object, array] = [members(text), elements(text)];
  if (object) return Object.fromEntries([...object].map(([key, each]) => [key, rebuilt(each)]));
  const scalar = array ? array.map(rebuilt) : stringOf(text);
  if (scalar !== undefined) return scalar;
  equal(/^\s*["[{]/.test(text), false, `${text} was not recognised`);
  return JSON.parse(text);
}

/** The depth of the text, which a repeated key can make greater than that of its value. */
function depthOf(text) {
  let brackets = text.replace(/"(?:[^"\\]|\\.)*"/g, '').replace(/[^[\]{}]/g, '');
  let depth = 0;
  for (; brackets !== ''; depth++) brackets = brackets.replace(/\[\]|\{\}/g, '');
  return depth;
}

const rewrite = (text) => text.replaceAll('a', 'a"\\');
function rewritten(parsed) {
  if (!isContainer(parsed)) return typeof parsed === 'string' ? rewrite(parsed) : parsed;
  if (!isRecord(parsed)) return parsed.map(rewritten);
  return Object.fromEntries(Object.entries(parsed).map((entry) => entry.map(rewritten)));
}

export const json = {
  inputs: value,
  tokens: [
    ...IN_STRINGS.split(' '),
    ...SCALARS,
    ...'" \\ "", [], {}, "a":0, \0 \uFEFF'.split(' '),
    ' ',
  ],
  maxBytes: 256 * 1024,
  allowance: { ms: 20, msPerKiB: 0.5 },

  run(text) {
    if (jsonProblem(text)) return;
    for (const each of [text, ...(members(text)?.values() ?? elements(text) ?? [])]) {
      objectText(members(each) ?? []);
      arrayText(elements(each) ?? []);
      stringOf(each);
    }
    mapStrings(text, rewrite);
  },

  check(text) {
    const problem = jsonProblem(text, MAX_DEPTH);
    let parsed;
    try {
      parsed = JSON.parse(text);
    } catch {
      return equal(problem === undefined, false, 'malformed text was accepted');
    }
    const depth = depthOf(text);
    equal(problem, depth > MAX_DEPTH ? 'too_deep' : undefined);
    equal(nestsDeeperThan(text, depth), false);
    if (depth > 0) equal(nestsDeeperThan(text, depth - 1), true);
    deepStrictEqual(rebuilt(text), parsed);
    if (isRecord(parsed)) deepStrictEqual(JSON.parse(objectText(members(text))), parsed);
    if (Array.isArray(parsed)) deepStrictEqual(JSON.parse(arrayText(elements(text))), parsed);
    deepStrictEqual(JSON.parse(mapStrings(text, rewrite)), rewritten(parsed));
    return equal(mapStrings(text, String), text);
  },
};
