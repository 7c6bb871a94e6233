import { openingOf, type Mark, type Piece } from '../../../domain/review/folding.js';
import type { Words } from '../../../domain/review/words.js';
import type { Part } from './diff-rows.js';

export const markText = ({ number }: Mark) => `§${number}`;

/** The note at something that is repeated further on. */
export const marked = (mark: Mark | undefined): Part[] =>
  mark?.number ? [{ note: markText(mark) }] : [];

/** `said` gives the words that are shown. A repeat is a note, with its first words. */
export function pieceParts(pieces: readonly Piece[], said = (words: Words) => words): Part[] {
  return pieces.flatMap((piece): Part[] => {
    if (!('repeats' in piece)) return [...piece.words.map(said), ...marked(piece.mark)];
    const [first, ...others] = piece.repeats.map(markText);
    const last = others.length > 0 ? `–${others.at(-1)}` : '';
    return [{ note: `=${first}${last} ${openingOf(piece.words)}` }];
  });
}
