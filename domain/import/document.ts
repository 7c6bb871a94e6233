import {
  parseTree,
  printParseErrorCode,
  visit,
  type Node,
  type ParseErrorCode,
} from 'jsonc-parser';
import type { z } from 'zod';
import { IMPORT_LIMITS, Skip } from './entry.js';
import { badFile, placeIn, slipAt, tooDeep, tooLarge } from './file-problems.js';
import { isToml, tomlAsJson } from './toml.js';

const SYNTAX = { allowTrailingComma: true, allowEmptyContent: true };

/** A syntax error gives its place and quotes nothing, since the line may hold a secret. */
export function syntaxError(text: string, error: ParseErrorCode, offset: number) {
  const what =
    slipAt(text.slice(offset)) ??
    printParseErrorCode(error)
      .replaceAll(/\B[A-Z]/g, ' $&')
      .toLowerCase();
  return badFile(`The file is not JSON: ${what} at ${placeIn(text, offset)}.`);
}

/** Stops at the first fault. The parser recurses, and would go on past one to any depth. */
function requireWellFormed(text: string) {
  let depth = 0;
  function enter() {
    if ((depth += 1) > IMPORT_LIMITS.depth) throw tooDeep();
  }
  const leave = () => void (depth -= 1);
  function onError(error: ParseErrorCode, offset: number) {
    throw syntaxError(text, error, offset);
  }
  const objects = { onObjectBegin: enter, onObjectEnd: leave };
  visit(text, { ...objects, onArrayBegin: enter, onArrayEnd: leave, onError }, SYNTAX);
}

/** Parses TOML, or JSON that may have comments and trailing commas. */
export function parseDocument(text: string): Node {
  if (text.length > IMPORT_LIMITS.bytes) throw tooLarge();
  const json = isToml(text) ? tomlAsJson(text) : text;
  requireWellFormed(json);
  const root = parseTree(json, [], SYNTAX);
  if (root === undefined) throw badFile('The file is empty.');
  return root;
}

/** An object's members in the file's order, repeated names included. */
export const membersOf = (node: Node | undefined) =>
  (node?.type === 'object' ? (node.children ?? []) : []).flatMap(
    ({ children: [key, value] = [] }) => (key && value ? [{ name: String(key.value), value }] : []),
  );

export const elementsOf = (node: Node) => (node.type === 'array' ? (node.children ?? []) : []);

/** Every value at `path`: more than one where a name is repeated. */
export const valuesAt = (node: Node, path: readonly string[]) =>
  path.reduce(
    (found, step) =>
      found.flatMap(membersOf).flatMap(({ name, value }) => (name === step ? [value] : [])),
    [node],
  );

/** Reads one entry, or skips it, naming the field at fault. */
export function readFields<Schema extends z.ZodType>(schema: Schema, value: unknown) {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const field = error.issues[0]?.path.map(String).join('.');
  if (!field) throw new Skip('malformed', 'It is not an object.');
  throw new Skip('malformed', `Its "${field}" is missing or of the wrong type.`);
}
