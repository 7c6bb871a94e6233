// A lock file is what a server lists, in the shape of a release's `definitions`.
import { visit } from 'jsonc-parser';
import {
  INSTRUCTIONS,
  KINDS,
  LISTED_KINDS,
  type Reading,
} from '../../../domain/capability/capability.js';
import { textOf } from '../../../domain/capability/definition.js';
import { syntaxError } from '../../../domain/import/document.js';
import { nestsDeeperThan } from '../../../domain/json/raw-json.js';
import { Refusal } from '../../../domain/refusal.js';
import { MAX_RELEASE_BYTES } from '../../../domain/release/release-file.js';
import type { Body } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { fileError, usageError } from '../exit.js';
import { readText } from '../input-file.js';
import { visibleJson } from '../output/text.js';

/** Far more than a definition may have. The API names the one that has too much. */
const MAX_DEPTH = 500;

type Definitions = Body<'/servers/{slug}/releases'>['definitions'];

/** The same listing always gives the same bytes, and a hidden character shows in a diff as an escape. */
export function lockFileOf({ definitions }: Reading) {
  const sorted = definitions.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const ofKind = (kind: string) =>
    sorted
      .filter((each) => each.kind === kind)
      .map((each) => JSON.parse(textOf(each)) as { description?: string });
  const lists = LISTED_KINDS.map((kind) => [KINDS[kind].listKey, ofKind(kind)] as const);
  return `${visibleJson({ instructions: ofKind(INSTRUCTIONS.kind)[0]?.description, ...Object.fromEntries(lists) })}\n`;
}

function parse(text: string) {
  if (nestsDeeperThan(text, MAX_DEPTH))
    throw usageError(`The file is nested more than ${MAX_DEPTH} deep.`);
  try {
    return JSON.parse(text) as Definitions;
  } catch (error) {
    // Only this slower parser says where the fault is.
    const onError = (...[code, offset]: [Parameters<typeof syntaxError>[1], number]) => {
      throw syntaxError(text, code, offset);
    };
    visit(text, { onError }, { disallowComments: true });
    throw error;
  }
}

export async function readLockFile(cli: Cli, file: string) {
  try {
    return parse(await readText(cli, file, MAX_RELEASE_BYTES));
  } catch (error) {
    throw error instanceof Refusal ? usageError(error.message) : fileError('read', file, error);
  }
}
