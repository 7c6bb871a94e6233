import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument, visit, type Document } from 'yaml';
import { IMPORT_LIMITS } from '../../../domain/import/entry.js';
import { placeIn } from '../../../domain/import/file-problems.js';
import { clip } from '../output/text.js';
import { checked, Problems, type Path, type Problem } from './problems.js';
import { fileSchema } from './file-schema.js';

const MAX_ALIAS_USES = 10_000;
const MAX_PLACE_LENGTH = 200;
const TOO_DEEP = `The file is nested more than ${IMPORT_LIMITS.depth} deep`;

const SYNTAX_WORDS: Record<string, string> = {
  MULTIPLE_DOCS: 'The file must be one document, and a second begins here',
  RESOURCE_EXHAUSTION: TOO_DEEP,
  TAG_RESOLVE_FAILED: 'Tags are not read. Name a secret as {env: VARIABLE}',
};

/** The parser would take these for parts of a name, and blame something else. */
const SLIPS = [
  [/\0/, 'The file is not UTF-8 text. Save it as UTF-8'],
  [/\r(?!\n|$)/, 'Save the file with LF or CRLF line endings'],
  [/^```/m, "Remove Markdown's code fence"],
] as const;

const refusal = (message: string, offset?: number) => new Problems([{ path: [], message, offset }]);

const startOf = (node: unknown) => (isNode(node) ? node.range?.[0] : undefined);

function requireWellFormed(text: string, document: Document) {
  for (const [slip, message] of SLIPS) {
    const found = slip.exec(text);
    if (found) throw refusal(message, found.index);
  }
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const space = /(?<=^|[: ])\u00a0/m.exec(text);
    if (space) throw refusal('Use a plain space, not a no-break one', space.index);
    // Some of the parser's messages end by quoting the text, which may hold a secret.
    const cause = error.message.replace(/: \S.*/s, '');
    throw refusal(SYNTAX_WORDS[error.code] ?? `This is not YAML or JSON: ${cause}`, error.pos[0]);
  }
  const anchors = new Set<string | undefined>();
  visit(document, {
    Node(_, node, above) {
      if (above.filter(isNode).length > IMPORT_LIMITS.depth) throw refusal(TOO_DEEP, startOf(node));
      if (isAlias(node) && !anchors.has(node.source)) {
        throw refusal('This alias has no anchor above it', startOf(node));
      }
      anchors.add(node.anchor);
      const names = new Set<string>();
      for (const { key } of isMap(node) ? node.items : []) {
        const name = String(key);
        if (names.has(name)) throw refusal('This name repeats an earlier one', startOf(key));
        // The schema would drop it without a word.
        if (name === '__proto__') throw refusal('This name cannot be used', startOf(key));
        if (/^\/[/*]/.test(name)) throw refusal('A comment must begin with #', startOf(key));
        names.add(name);
      }
    },
  });
}

function valueOf(document: Document): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIAS_USES });
  } catch (error) {
    throw refusal(`The file's aliases cannot be expanded: ${(error as Error).message}`);
  }
}

/** Where `path` is written, or else the nearest thing above it that is. */
function offsetOf(document: Document, path: Path) {
  let node: unknown = document.contents;
  let offset = startOf(node);
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.find(({ key }) => isScalar(key) && key.value === String(step))
      : undefined;
    node = isSeq(node) ? node.items[Number(step)] : pair?.value;
    offset = startOf(pair?.key ?? node) ?? offset;
  }
  return offset;
}

export type Source = ReturnType<typeof sourceOf>;

/** A file's text, as YAML 1.2, of which JSON is a part. */
export function sourceOf(text: string) {
  // The parser's own check for repeated names takes quadratic time.
  const options = { merge: true, stringKeys: true, uniqueKeys: false, prettyErrors: false };
  const document = parseDocument(text, options);
  return {
    configuration() {
      requireWellFormed(text, document);
      const configuration = checked(fileSchema, valueOf(document) ?? {});
      if (configuration.teams ?? configuration.platform) return configuration;
      throw refusal('The file has neither "teams" nor "platform"');
    },

    locate: ({ path, message, offset }: Problem) => ({
      at: placeIn(text, offset ?? offsetOf(document, path) ?? 0),
      field: clip(path.map(String).join('.'), MAX_PLACE_LENGTH),
      message,
    }),
  };
}
