import stringWidth from 'string-width';
import { codePointLabel, readableParts } from '../../../domain/review/visible.js';
import type { Words } from '../../../domain/review/words.js';
import { paint, visible, type Line, type Style } from '../output/text.js';

const MAX_HANGING_INDENT = 16;

/** How a diff is laid out. Without colour, carets mark the words that changed. */
export interface Layout {
  readonly width: number;
  readonly colour: boolean;
}

/** A word, a space or the label of an unseen character or a long gap, as it is drawn. */
interface Token {
  readonly text: string;
  readonly width: number;
  readonly changed: boolean;
  readonly unseen: boolean;
  readonly isOurs?: boolean;
}

/** A stretch of a row: a server's text, or a note of ours on what is folded. */
export type Part = Words | { readonly note: string };

const SIDES = {
  same: { gutter: '  ', style: 'dim' },
  removed: { gutter: '- ', style: 'red' },
  added: { gutter: '+ ', style: 'green' },
} as const satisfies Record<Words['change'], { gutter: string; style: Style }>;

const NEWLINE = '↵';
/** A long word comes in pieces, so that no token is wider than a row. */
const TOKENS = /[ \t\n⟨]|[A-Za-z]{1,16}|[^ \t\n⟨A-Za-z]{1,8}/gu;
/** Only our own notes begin with this bracket, so that no text can pass for one. */
const ESCAPES = new Map([
  ['\t', visible('\t')],
  ['⟨', `⟨${codePointLabel('⟨')}⟩`],
]);

const widthOf = (text: string) => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

function noteTokens(note: string): Token[] {
  const texts = `⟨${visible(note).replaceAll('⟩', '>').replaceAll('⟨', '<')}⟩`.match(TOKENS) ?? [];
  return texts.map((text) => ({
    text,
    width: widthOf(text),
    changed: false,
    unseen: false,
    isOurs: true,
  }));
}

function tokensOf(part: Part): Token[] {
  if ('note' in part) return noteTokens(part.note);
  const { change, text: whole } = part;
  const changed = change !== 'same';
  const token = (text: string, unseen = false) => ({ text, width: widthOf(text), changed, unseen });
  return readableParts(whole).flatMap(({ text, label }) =>
    label === undefined
      ? (text.match(TOKENS) ?? []).map((each) => token(ESCAPES.get(each) ?? each))
      : token(`⟨${label}⟩`, true),
  );
}

/** Breaks at each newline, and otherwise after the last space that fits. Nothing is dropped. */
function wrap(tokens: readonly Token[], width: number, drawsBreaks: boolean) {
  const rows: { indent: number; tokens: Token[] }[] = [];
  let row = { indent: 0, tokens: [] as Token[] };
  let used = 0;
  for (const token of tokens) {
    if (token.text === '\n') {
      // A line break is drawn where it is the change.
      if (token.changed && drawsBreaks) row.tokens.push({ ...token, text: NEWLINE, width: 1 });
      rows.push(row);
      [row, used] = [{ indent: 0, tokens: [] }, 0];
      continue;
    }
    while (used + token.width >= width && row.tokens.length > 0) {
      const margin = row.tokens.findIndex(({ text }) => text !== ' ');
      const space = row.tokens.findLastIndex(({ text }) => text === ' ');
      const carried = token.text !== ' ' && space > margin ? row.tokens.splice(space + 1) : [];
      const hanging = margin > 0 ? Math.min(margin + 2, MAX_HANGING_INDENT) : 0;
      rows.push(row);
      row = { indent: row.indent || hanging, tokens: carried };
      used = carried.reduce((sum, each) => sum + each.width, row.indent);
    }
    row.tokens.push(token);
    used += token.width;
  }
  return row.tokens.length > 0 ? [...rows, row] : rows;
}

/** Joins neighbouring tokens of the same style into one span. */
function painted(tokens: readonly Token[], styleOf: (token: Token) => Style | undefined): Line {
  const runs: { style: Style | undefined; text: string }[] = [];
  for (const token of tokens) {
    const [style, last] = [styleOf(token), runs.at(-1)];
    if (last && last.style === style) last.text += token.text;
    else runs.push({ style, text: token.text });
  }
  return runs.map(({ style, text }) => (style ? paint(style, text) : text));
}

/** Every row begins with our gutter, so no text can pass for a row of another side. */
export function sideRows(
  side: Words['change'],
  parts: readonly Part[],
  layout: Layout,
  drawsBreaks = true,
): Line[] {
  const { gutter, style } = SIDES[side];
  const tokens = parts.flatMap(tokensOf);
  const isPartly =
    tokens.some(({ changed }) => changed) && tokens.some((each) => !each.changed && !each.isOurs);
  const isBlank = drawsBreaks && tokens.every(({ changed, text }) => !changed || text === ' ');
  const styleOf = ({ changed, unseen, isOurs }: Token) => {
    if (isOurs) return 'cyan';
    if (unseen || (changed && isBlank)) return 'inverse';
    return changed || side === 'same' ? style : undefined;
  };
  return wrap(tokens, layout.width - gutter.length, drawsBreaks).flatMap((row) => {
    const margin = ' '.repeat(row.indent);
    const line = [paint(style, gutter), margin, painted(row.tokens, styleOf)];
    if (layout.colour || !isPartly) return [line];
    const carets = row.tokens.map(({ changed, width }) => (changed ? '^' : ' ').repeat(width));
    const marks = carets.join('').trimEnd();
    return marks ? [line, `? ${margin}${marks}`] : [line];
  });
}

const ENDS = { prose: /(?<=\n|[.!?] )/, lines: /(?<=\n)/ } as const;

/** `words` cut into lines or sentences, at the ends that both sides share. */
function passages(words: readonly Words[], ends: RegExp): Words[][] {
  const all: Words[][] = [[]];
  for (const { change, text: whole } of words) {
    for (const text of change === 'same' ? whole.split(ends) : [whole]) {
      all.at(-1)?.push({ change, text });
      if (change === 'same' && ends.test(text)) all.push([]);
    }
  }
  return all;
}

/**
 * A text and what changed in it. What did not change is shown once; each sentence that did is
 * shown as it was and as it is.
 */
export function diffRows(words: readonly Words[], by: keyof typeof ENDS, layout: Layout): Line[] {
  const rows: Line[][] = [];
  let context = '';
  const flush = () => {
    rows.push(sideRows('same', [{ change: 'same', text: context }], layout));
    context = '';
  };
  for (const passage of passages(words, ENDS[by])) {
    if (passage.every(({ change }) => change === 'same')) {
      context += passage.map(({ text }) => text).join('');
      continue;
    }
    flush();
    for (const side of ['removed', 'added'] as const) {
      const parts = passage.filter(({ change }) => change === 'same' || change === side);
      rows.push(sideRows(side, parts, layout));
    }
  }
  flush();
  return rows.flat();
}

/** The rows of a value that was added or removed. Its line breaks are not marked as changes. */
export const valueRows = (side: 'added' | 'removed', text: string, layout: Layout): Line[] =>
  sideRows(side, [{ change: side, text }], layout, false);
