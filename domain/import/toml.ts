import { parse, TomlError } from 'smol-toml';
import { IMPORT_LIMITS } from './entry.js';
import { badFile, placeIn, slipAt, tooDeep } from './file-problems.js';

const FIRST_LINE = /^[ \t]*([^#\s].*)/m;
const TABLE_OR_KEY = /^(\[\[?[ \t]*["']?[a-z_]|["']?[\w-][\w. \t"'-]{0,200}=)/i;
/** The parser bounds inline values only, and would build a table for each part of such a key. */
const DEEP_KEY = new RegExp(
  String.raw`(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){${IMPORT_LIMITS.depth}}`,
);

/** Whether the first line that is no comment opens a table or sets a key. */
export function isToml(text: string) {
  const line = FIRST_LINE.exec(text)?.[1];
  return line === undefined ? text.includes('#') : TABLE_OR_KEY.test(line);
}

const isDeeper = (value: unknown, levels: number): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (levels === 0 || Object.values(value).some((inner) => isDeeper(inner, levels - 1)));

function parsed(text: string) {
  try {
    return parse(text, { maxDepth: IMPORT_LIMITS.depth, integersAsBigInt: 'asNeeded' });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const where = `line ${error.line}, column ${error.column}`;
    // The rest of the parser's message quotes the file, which may hold a secret.
    const cause = error.message.replace(/^[^:]*: |\n.*/gs, '');
    if (cause.includes('nested')) throw tooDeep(where);
    const rest =
      text
        .split('\n', error.line)
        .at(-1)
        ?.slice(error.column - 1) ?? '';
    const slip = rest.startsWith("'") ? undefined : slipAt(rest);
    throw badFile(`The file is not TOML: ${slip ?? cause} at ${where}.`);
  }
}

/** The JSON text of a TOML document, so that both are searched in one way. */
export function tomlAsJson(text: string) {
  const deepKey = text.search(DEEP_KEY);
  if (deepKey >= 0) throw tooDeep(placeIn(text, deepKey));
  const table = parsed(text);
  if (isDeeper(table, IMPORT_LIMITS.depth)) throw tooDeep();
  return JSON.stringify(table, (_, value: unknown) =>
    typeof value === 'bigint' ? String(value) : value,
  );
}
