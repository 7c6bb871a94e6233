import { HEADER_LIMITS } from '../server/header-rules.js';
import { Skip, type Filled, type Syntax, type Written } from './entry.js';
import { looksLikeKey } from './secrecy.js';
import { written } from './variables.js';

const decoded = (text: string) =>
  new URLSearchParams(`v=${text.replaceAll('&', '%26')}`).get('v') ?? '';

/** Cuts `text` at each `separator` that is not inside a variable. */
function cut(text: string, separator: string, variables?: RegExp) {
  const blanked = variables ? text.replace(variables, ({ length }) => '_'.repeat(length)) : text;
  let from = 0;
  return blanked.split(separator).map(({ length }) => {
    from += length + 1;
    return text.slice(from - length - 1, from - 1);
  });
}

function parametersIn(
  query: string,
  valueOf: (text: string) => Omit<Written, 'name'>,
  variables?: RegExp,
) {
  if (cut(query, '#', variables).length > 1) {
    throw new Skip('invalid_url', "The URL can't contain a fragment. In a value, write # as %23.");
  }
  return cut(query, '&', variables)
    .filter((pair) => pair !== '')
    .map((pair): Written => {
      const [key = '', ...rest] = cut(pair, '=', variables);
      const name = decoded(key);
      // A name at fault is not quoted: a key may have been put there.
      if (looksLikeKey(name)) {
        throw new Skip('secret_in_url', 'Its query has what looks like a key in place of a name.');
      }
      if (
        !/^[!-z|~]+$/.test(name) ||
        name.length > HEADER_LIMITS.name ||
        name.match(variables ?? /^$/)
      ) {
        throw new Skip('invalid_url', 'A name in its query is not plain, printable ASCII.');
      }
      const { literal, fill } = valueOf(rest.join('='));
      return {
        name,
        literal: literal && decoded(literal),
        fill() {
          const filled = fill();
          return { ...filled, text: decoded(filled.text) };
        },
      };
    });
}

/** Takes the query off a URL. Its variables are filled later, so a known server needs none. */
export function splitUrl(template: string, syntax: Syntax): { url: Filled; query: Written[] } {
  const [start = '', ...rest] = cut(template.trim(), '?', syntax.variables);
  const { text, variables } = syntax.fill(start);
  const [url = '', ...filledRest] = text.trim().split('?');
  const query = [
    ...parametersIn(filledRest.join('?'), (value) => ({
      fill: () => ({ text: value, variables }),
    })),
    ...parametersIn(rest.join('?'), (value) => written(value, syntax), syntax.variables),
  ];
  return { url: { text: url, variables }, query };
}
