// What a reviewer is shown once, and what is folded. The CLI and the console only draw the result.
import { isContainer, keysOf, memberOf } from '../json/parsed-json.js';
import { isWithin, pointerStep } from './differences.js';
import { cutter, passagesOf, sentencesIn, textOf } from './sentences.js';
import type { Edit, Finding } from './shapes.js';
import { keysToRead, textsIn } from './texts.js';
import { isUrlReason } from './urls.js';
import { hasUnseen } from './visible.js';
import type { Words } from './words.js';

/** Anything shorter is read faster than a note that stands for it. */
const FOLDED_FROM = { sentence: 20, unchanged: 30, value: 30 } as const;

/** The place at which a sentence, a value or an edit is shown. Its repeats point here. */
export interface Mark {
  /** Counts, from 1 and in reading order, the marks that have repeats. For the others it is 0. */
  readonly number: number;
  /** The index of the item that shows it, and of those that repeat it. */
  readonly item: number;
  readonly repeatedIn: ReadonlySet<number>;
}

/** Words that are shown, or sentences that were shown one after another at the `repeats`. */
export type Piece =
  | { readonly words: readonly Words[]; readonly mark?: Mark }
  | { readonly words: readonly Words[]; readonly repeats: readonly Mark[] };

export type Block =
  | { readonly same: string; readonly sentences: number; readonly isFolded: boolean }
  | { readonly before: readonly Piece[]; readonly after: readonly Piece[] };

/** A JSON value as it is shown. What is `unchanged` is on the other side of the edit too. */
export type Outline = { readonly value: unknown } & (
  | { readonly kind: 'plain' | 'unchanged' }
  | { readonly kind: 'text'; readonly pieces: readonly Piece[] }
  | { readonly kind: 'members'; readonly members: readonly Member[]; readonly mark?: Mark }
  | { readonly kind: 'repeat'; readonly mark: Mark }
);

export type Member = readonly [key: string, outline: Outline];

export type FoldedEdit = { readonly mark?: Mark } & (
  | { readonly kind: 'whole' }
  | { readonly kind: 'repeat'; readonly mark: Mark }
  | { readonly kind: 'text'; readonly blocks: readonly Block[] }
  | { readonly kind: 'values'; readonly before?: Outline; readonly after?: Outline }
);

export interface FoldedItem {
  /** One for each of the item's edits, in their order. */
  readonly edits: readonly FoldedEdit[];
  /** The indexes of the earlier items that show what this one folds. */
  readonly leansOn: ReadonlySet<number>;
}

type ShownEdit = Edit & { readonly words?: readonly Words[] | undefined };

interface Item {
  readonly edits: readonly ShownEdit[];
  readonly findings: readonly Pick<Finding, 'path'>[];
}

interface Counted extends Mark {
  number: number;
  readonly order: number;
  readonly repeatedIn: Set<number>;
}

/** Meets a thing by its identity: gives a new mark the first time, and that mark from then on. */
type Meet = (
  identity: string,
  isRemoved?: boolean,
) => { readonly mark: Counted; readonly isRepeat: boolean };

const hides = (value: unknown) => textsIn(value).some(hasUnseen);

function piecesOf(words: readonly Words[], meet: Meet): Piece[] {
  const text = textOf(words);
  const cut = cutter(words);
  const pieces: Piece[] = [];
  let run: { words: Words[]; repeats: Counted[] } | undefined;
  for (const { start, end } of sentencesIn(text)) {
    const [gap, own, sentence] = [cut(start), cut(end), text.slice(start, end)];
    const mayFold = sentence.length >= FOLDED_FROM.sentence && !hasUnseen(sentence);
    const met = mayFold ? meet(`sentence ${sentence}`) : undefined;
    const follows = met?.isRepeat && run?.repeats.at(-1)?.order === met.mark.order - 1;
    if (run && met && follows && !hasUnseen(textOf(gap))) {
      run.words.push(...gap, ...own);
      run.repeats.push(met.mark);
      continue;
    }
    run = met?.isRepeat ? { words: own, repeats: [met.mark] } : undefined;
    pieces.push({ words: gap }, run ?? { words: own, mark: met?.mark });
  }
  return [...pieces, { words: cut(text.length) }].filter((piece) => piece.words.length > 0);
}

/** What each member of `value` is compared with in `other`. A list's entries may have shifted. */
function counterparts(value: unknown, other: unknown): (key: string) => unknown {
  if (Array.isArray(value) !== Array.isArray(other)) return () => undefined;
  if (!Array.isArray(value) || !Array.isArray(other)) return (key) => memberOf(other, key);
  const [ours, theirs] = [value, other].map((list) => list.map((entry) => JSON.stringify(entry)));
  const [inOurs, inTheirs] = [new Set(ours), new Set(theirs)];
  const keepsOrder =
    ours?.filter((entry) => inTheirs.has(entry)).join() ===
    theirs?.filter((entry) => inOurs.has(entry)).join();
  if (!keepsOrder) return () => undefined;
  return (key) => (inTheirs.has(ours?.[Number(key)] ?? '') ? memberOf(value, key) : undefined);
}

/** An icon's bytes are not drawn, so what may hold them is repeated only in its own place. */
const scopeOf = (path: string) =>
  path === '' || isWithin(path, '/icons')
    ? JSON.stringify(path.replace(/^\/icons\/\d+/, '/icons/0'))
    : '';

interface Side {
  readonly path: string;
  readonly change: Words['change'];
  readonly meet: Meet;
  /** Set if it is known to hold nothing unseen, which saves looking at each of its values. */
  readonly isPlain: boolean;
}

function outlineOf(value: unknown, other: unknown, side: Side): Outline {
  const { path, change } = side;
  const meet: Meet = (identity) => side.meet(scopeOf(path) + identity);
  const isPlain = side.isPlain || !hides(value);
  const json = JSON.stringify(value);
  if (json === JSON.stringify(other) && isPlain) return { kind: 'unchanged', value };
  if (typeof value === 'string' && value !== '') {
    return { kind: 'text', value, pieces: piecesOf([{ change, text: value }], meet) };
  }
  if (keysOf(value).length === 0) return { kind: 'plain', value };
  // What is shown only in part cannot stand for a repeat.
  const mayFold = !isContainer(other) && json.length >= FOLDED_FROM.value && isPlain;
  const met = mayFold ? meet(`value ${json}`) : undefined;
  if (met?.isRepeat) return { kind: 'repeat', value, mark: met.mark };
  const facing = counterparts(value, json.length >= FOLDED_FROM.unchanged ? other : undefined);
  const members = keysToRead(value).map((key): Member => {
    const [member, opposite] = [memberOf(value, key), facing(key)];
    // What a new schema requires is read with that schema.
    const isRequired = key === 'required' && Array.isArray(member) && opposite === undefined;
    if (isRequired) return [key, { kind: 'plain', value: member }];
    return [key, outlineOf(member, opposite, { ...side, isPlain, path: path + pointerStep(key) })];
  });
  return { kind: 'members', value, members, mark: met?.mark };
}

function foldEdit(edit: ShownEdit, { findings }: Item, meet: Meet): FoldedEdit {
  const { id, path, before, after, words, reasons } = edit;
  const hasFinding = findings.some((finding) => isWithin(finding.path, path));
  if (hasFinding || !reasons.every(isUrlReason)) return { kind: 'whole' };
  const isPlain = !hides([path, before, after]);
  const mayRepeat = isPlain && reasons.length === 0;
  const { mark, isRepeat } = mayRepeat ? meet(`edit ${id}`) : {};
  if (mark && isRepeat) return { kind: 'repeat', mark };
  const removed: Meet = (identity) => meet(identity, true);
  if (words === undefined) {
    const was =
      before === undefined
        ? undefined
        : outlineOf(before, after, { path, change: 'removed', meet: removed, isPlain });
    const now =
      after === undefined
        ? undefined
        : outlineOf(after, before, { path, change: 'added', meet, isPlain });
    return { kind: 'values', mark, before: was, after: now };
  }
  const blocks = passagesOf(words).map((passage): Block => {
    if ('before' in passage) {
      return { before: piecesOf(passage.before, removed), after: piecesOf(passage.after, meet) };
    }
    const { same } = passage;
    return { ...passage, isFolded: same.length >= FOLDED_FROM.unchanged && !hasUnseen(same) };
  });
  return { kind: 'text', mark, blocks };
}

/**
 * Folds the items of a review, which are read in this order. Whatever is folded is either unchanged
 * or shown at a mark before it. Unseen characters are never folded, nor is any part of an edit that
 * has a finding, or is of high risk for more than a new URL.
 */
export function foldReview(items: readonly Item[]): FoldedItem[] {
  const marks = new Map<string, Counted>();
  const folded = items.map((item, index) => {
    const leansOn = new Set<number>();
    const meet: Meet = (own, isRemoved) => {
      // That a sentence was removed somewhere is no reason to fold it where it is added.
      const identity = isRemoved && !marks.has(own) ? `removed ${own}` : own;
      const known = marks.get(identity);
      const mark = known ?? { number: 0, order: marks.size, item: index, repeatedIn: new Set() };
      marks.set(identity, mark);
      known?.repeatedIn.add(index);
      if (mark.item !== index) leansOn.add(mark.item);
      return { mark, isRepeat: known !== undefined };
    };
    return { edits: item.edits.map((edit) => foldEdit(edit, item, meet)), leansOn };
  });
  let count = 0;
  for (const mark of marks.values()) if (mark.repeatedIn.size > 0) mark.number = ++count;
  return folded;
}

const MAX_OPENING = 20;

/** The first words of a repeat, by which a reader knows it again. */
export function openingOf(words: readonly Words[]) {
  const text = textOf(words);
  const most = Math.min(MAX_OPENING, Math.floor(text.length / 2));
  const start = text.slice(0, most + 1).replace(/\s+/g, ' ');
  const space = start.lastIndexOf(' ');
  return `${space > 0 ? start.slice(0, space) : start.slice(0, most).replace(/\p{Cs}$/u, '')}…`;
}
