import { pointerKey } from '../../../domain/json/parsed-json.js';
import type { Block, FoldedEdit, Mark, Outline, Piece } from '../../../domain/review/folding.js';
import { textOf } from '../../../domain/review/sentences.js';
import { count, paint, type Line } from '../output/text.js';
import { sideRows, type Layout, type Part } from './diff-rows.js';
import { pieceParts } from './fold-notes.js';
import { NOTATION, outlineParts } from './outline-rows.js';

type Side = 'removed' | 'added';

export const LEGEND = ['⟨=§n⟩ repeats ⟨§n⟩; --full unfolds all.', NOTATION].map((line) =>
  paint('dim', line),
);

/** Where more than half is new, marking the words that are would only add to the reading. */
function sideOf(side: Side, pieces: readonly Piece[], layout: Layout) {
  const words = pieces.flatMap((piece) => ('repeats' in piece ? [] : piece.words));
  const kept = textOf(words.filter(({ change }) => change === 'same'));
  const isMostlyNew = !layout.colour && 2 * kept.length < textOf(words).length;
  const parts = pieceParts(pieces, (each) => (isMostlyNew ? { ...each, change: side } : each));
  return sideRows(side, parts, layout, !isMostlyNew);
}

const isBlank = (piece: Piece | undefined) => /^[ \n]{1,3}$/.test(textOf(piece?.words ?? []));

/** The rows already part a passage from its neighbours, so it needs no gap at its ends. */
const trimmed = (pieces: readonly Piece[]) =>
  pieces.slice(isBlank(pieces[0]) ? 1 : 0, isBlank(pieces.at(-1)) ? -1 : undefined);

function blockRows(block: Block, layout: Layout): Line[] {
  if ('same' in block) {
    const note = `${count(block.sentences, 'sentence')} unchanged`;
    const part: Part = block.isFolded ? { note } : { change: 'same', text: block.same };
    return sideRows('same', [part], layout);
  }
  const [before, after] = [trimmed(block.before), trimmed(block.after)];
  const text = (pieces: readonly Piece[]) => textOf(pieces.flatMap(({ words }) => words));
  const shown = text(before) === text(after) ? block : { before, after };
  return [...sideOf('removed', shown.before, layout), ...sideOf('added', shown.after, layout)];
}

/** A definition without its `name`, if its heading gives that. */
function unnamed(outline: Outline, name: string | undefined): Outline {
  if (outline.kind !== 'members') return outline;
  const isMarked = (piece: Piece) => 'mark' in piece && Boolean(piece.mark?.number);
  const members = outline.members.filter(
    ([key, each]) =>
      key !== 'name' || each.value !== name || (each.kind === 'text' && each.pieces.some(isMarked)),
  );
  return members.length > 0 ? { ...outline, members } : outline;
}

function outlineRows(
  side: Side,
  outline: Outline | undefined,
  layout: Layout,
  name?: string,
): Line[] {
  if (outline === undefined) return [];
  // Prose is shown as it reads.
  const isProse = outline.kind === 'text' && /^\p{L}[^\n :]* /u.test(String(outline.value));
  const rows = isProse ? [pieceParts(outline.pieces)] : outlineParts(side, unnamed(outline, name));
  return rows.flatMap((parts) => sideRows(side, parts, layout, false));
}

/** The values of an edit, without what is unchanged or has been shown, as `name` has. */
export const foldedRows = (
  fold: FoldedEdit & { kind: 'text' | 'values' },
  layout: Layout,
  name?: string,
) =>
  fold.kind === 'text'
    ? fold.blocks.flatMap((block) => blockRows(block, layout))
    : [
        ...outlineRows('removed', fold.before, layout),
        ...outlineRows('added', fold.after, layout, name),
      ];

/** The field of a definition that `path` is in, or the keyword that limits what is sent. */
const fieldOf = (path: string) =>
  pointerKey(/\/(required|enum)$/.exec(path)?.[1] ?? path.split('/')[1] ?? 'all');

/** Names the edits that have been shown for another capability, and the fields that they change. */
export function repeatedEditRows(edits: readonly { path: string; mark: Mark }[], layout: Layout) {
  if (edits.length === 0) return [];
  const numbers = new Set(edits.map(({ mark }) => mark.number));
  const ranges = [...numbers]
    .sort((a, b) => a - b)
    .map((number) => {
      if (!numbers.has(number - 1)) return ` §${number}`;
      return numbers.has(number + 1) ? '' : `–§${number}`;
    });
  const fields = new Set(edits.map(({ path }) => fieldOf(path)));
  const note = `same edits${ranges.join('')}: ${[...fields].join(', ')}`;
  return sideRows('same', [{ note }], layout);
}
