import type { Words } from './words.js';

/** From `start` up to `end` of a text, in UTF-16 code units. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

/** The sentences and lines of `text`. Only spaces, tabs and line feeds lie between them. */
export function sentencesIn(text: string): Span[] {
  const spans: Span[] = [];
  let start = 0;
  for (const { 0: gap, index } of text.matchAll(/[ \t\n]+|(?<=[。！？])/g)) {
    const isEdge = index === start || index + gap.length === text.length;
    if (!isEdge && !gap.includes('\n') && !/[.!?。！？]/.test(text.charAt(index - 1))) continue;
    if (index > start) spans.push({ start, end: index });
    start = index + gap.length;
  }
  return start < text.length ? [...spans, { start, end: text.length }] : spans;
}

export const textOf = (words: readonly Words[]) => words.map(({ text }) => text).join('');

/** Gives a function that takes the next stretch of `words`, up to an offset of their text. */
export function cutter(words: readonly Words[]) {
  let [at, partStart, offset] = [0, 0, 0];
  return (end: number) => {
    const taken: Words[] = [];
    for (let part = words[at]; part && offset < end; part = words[at]) {
      const text = part.text.slice(offset - partStart, end - partStart);
      taken.push({ change: part.change, text });
      offset += text.length;
      if (offset === partStart + part.text.length) [at, partStart] = [at + 1, offset];
    }
    return taken;
  };
}

/** Whole sentences that both texts have, or what lies between such sentences in each. */
export type Passage =
  | { readonly same: string; readonly sentences: number }
  | { readonly before: readonly Words[]; readonly after: readonly Words[] };

interface Anchor {
  readonly before: Span;
  readonly after: Span;
}

/** The sentences that lie within unchanged words, and are whole sentences on both sides. */
function anchorsOf(words: readonly Words[], before: string, after: string) {
  const endsBefore = new Map(sentencesIn(before).map(({ start, end }) => [start, end]));
  const sentences = sentencesIn(after);
  const anchors: Anchor[] = [];
  let [was, now, next] = [0, 0, 0];
  for (const { change, text } of words) {
    const end = change === 'removed' ? now : now + text.length;
    for (let span = sentences[next]; span && span.end <= end; span = sentences[++next]) {
      const earlier = { start: span.start - now + was, end: span.end - now + was };
      const isSame = change === 'same' && span.start >= now;
      if (isSame && endsBefore.get(earlier.start) === earlier.end) {
        anchors.push({ before: earlier, after: span });
      }
    }
    [was, now] = [change === 'added' ? was : was + text.length, end];
  }
  return anchors;
}

/** Cuts how one text became another into passages, which join to the two texts again. */
export function passagesOf(words: readonly Words[]): Passage[] {
  const earlier = words.filter(({ change }) => change !== 'added');
  const later = words.filter(({ change }) => change !== 'removed');
  const [before, after] = [textOf(earlier), textOf(later)];
  const all = anchorsOf(words, before, after);
  // A change of white space alone can be seen only between its sentences, so they stay with it.
  const isRespaced = (at: number) => {
    const was = before.slice(all[at - 1]?.before.end ?? 0, all[at]?.before.start);
    const now = after.slice(all[at - 1]?.after.end ?? 0, all[at]?.after.start);
    return was !== now && (was + now).trim() === '';
  };
  const anchors = all.filter((_, at) => !isRespaced(at) && !isRespaced(at + 1));

  const [cutBefore, cutAfter] = [cutter(earlier), cutter(later)];
  const passages: Passage[] = [];
  let run = { same: '', sentences: 0 };
  const endRun = () => {
    if (run.same !== '') passages.push(run);
    run = { same: '', sentences: 0 };
  };
  for (const anchor of [...anchors, undefined]) {
    const was = cutBefore(anchor?.before.start ?? before.length);
    const now = cutAfter(anchor?.after.start ?? after.length);
    const between = textOf(now);
    if (textOf(was) === between) {
      run = { same: run.same + between, sentences: run.sentences + sentencesIn(between).length };
    } else {
      endRun();
      passages.push({ before: was, after: now });
    }
    if (anchor === undefined) break;
    cutBefore(anchor.before.end);
    run = { same: run.same + textOf(cutAfter(anchor.after.end)), sentences: run.sentences + 1 };
  }
  endRun();
  return passages;
}
