import { diffArrays } from 'diff';

/** Comparing takes at most about this many steps for each token, whatever the texts. */
const MAX_DISTANCE = 300;

const WORDS = /[\p{L}\p{N}\p{M}_]+|\s+|[^]/gu;
const SENTENCES = /[^.!?\n]+[.!?\n]*|[.!?\n]+/gu;

export const WORD_CHANGES = ['same', 'removed', 'added'] as const;

export interface Words {
  readonly change: (typeof WORD_CHANGES)[number];
  readonly text: string;
}

function compare(before: string, after: string, token: RegExp): Words[] | undefined {
  const tokens = (text: string) => text.match(token) ?? [];
  return diffArrays(tokens(before), tokens(after), { maxEditLength: MAX_DISTANCE })?.map(
    ({ added, removed, value }) => ({
      change: added ? 'added' : removed ? 'removed' : 'same',
      text: value.join(''),
    }),
  );
}

/** The lengths of what two texts share at their start and at their end, in whole words. */
function sharedEnds(before: string, after: string) {
  const [a, b] = [before.match(WORDS) ?? [], after.match(WORDS) ?? []];
  const most = Math.min(a.length, b.length);
  let first = 0;
  while (first < most && a[first] === b[first]) first++;
  let last = 0;
  while (first + last < most && a.at(-1 - last) === b.at(-1 - last)) last++;
  return {
    head: a.slice(0, first).join('').length,
    tail: a.slice(a.length - last).join('').length,
  };
}

const replacement = (removed: string, added: string): Words[] => [
  { change: 'removed', text: removed },
  { change: 'added', text: added },
];

/** Joins changes that only a space divides, so that a new phrase reads as one. */
function inPhrases(parts: readonly Words[]): Words[] {
  const joined: Words[] = [];
  let [removed, added] = ['', ''];
  const flush = () => {
    const shared = removed.endsWith(' ') && added.endsWith(' ') ? ' ' : '';
    const own = (text: string) => text.slice(0, text.length - shared.length);
    joined.push(...replacement(own(removed), own(added)), { change: 'same', text: shared });
    [removed, added] = ['', ''];
  };
  for (const [at, { change, text }] of parts.entries()) {
    if (change === 'same' && (text !== ' ' || at === 0 || at === parts.length - 1)) {
      flush();
      joined.push({ change, text });
      continue;
    }
    if (change !== 'added') removed += text;
    if (change !== 'removed') added += text;
  }
  flush();
  return joined;
}

/**
 * How one text became another: by words, by sentences if much differs, or else as one replacement.
 * The parts that are not `added` join to `before`, and those that are not `removed` to `after`.
 */
export function wordChanges(before: string, after: string): Words[] {
  const { head, tail } = sharedEnds(before, after);
  const was = before.slice(head, before.length - tail);
  const now = after.slice(head, after.length - tail);
  const parts: Words[] = [
    { change: 'same', text: before.slice(0, head) },
    ...inPhrases(compare(was, now, WORDS) ?? compare(was, now, SENTENCES) ?? replacement(was, now)),
    { change: 'same', text: before.slice(before.length - tail) },
  ];
  const joined: Words[] = [];
  for (const { change, text } of parts.filter((part) => part.text !== '')) {
    const open = joined.at(-1)?.change === change ? joined.pop() : undefined;
    joined.push({ change, text: (open?.text ?? '') + text });
  }
  return joined;
}
