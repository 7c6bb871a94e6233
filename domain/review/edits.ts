import { hash } from 'node:crypto';
import { canonical } from '../canonical.js';
import { differences, GROUP_ID_LENGTH, pointerTo, type Difference } from './differences.js';
import { FINDING_MESSAGES } from './finding-rules.js';
import { findingsAt } from './findings.js';
import { appDangers, meaningOf, quoted } from './meaning.js';
import type { Place } from './places.js';
import { riskiest } from './risk.js';
import type { Edit } from './shapes.js';
import { textsIn } from './texts.js';
import { urlsIn } from './urls.js';
import { wordChanges, type Words } from './words.js';

const MAX_URLS_NAMED = 5;

export const shortHash = (value: unknown) =>
  hash('sha256', canonical(value)).slice(0, GROUP_ID_LENGTH);

function dangers({ keys, before, after }: Difference, knownUrls: ReadonlySet<string>): string[] {
  if (after === undefined) return [];
  const key = keys.at(-1) ?? '';
  const found = [...findingsAt('', key, after, before)].filter(({ introduced }) => introduced);
  const texts = [key, ...textsIn(after, pointerTo(keys))];
  const urls = [...urlsIn(texts)].filter((url) => !knownUrls.has(url));
  return [
    ...new Set(found.map(({ rule }) => FINDING_MESSAGES[rule])),
    ...urls.slice(0, MAX_URLS_NAMED).map((url) => `Has a new URL: ${quoted(url)}`),
    ...(urls.length > MAX_URLS_NAMED ? [`Has ${urls.length} new URLs in all`] : []),
  ];
}

/** The edits from one definition to another, riskiest first. Either may be absent. */
export function editsBetween(place: Place, earlier: unknown, later: unknown): Edit[] {
  const knownUrls = urlsIn(textsIn(earlier));
  const edits = differences(place, earlier, later).map((difference): Edit => {
    const { before, after } = difference;
    const { summary, cosmetic, lessSafe, essence } = meaningOf(difference, later, place);
    const reasons = [
      ...(lessSafe ? ['Has a hint that turned less safe'] : []),
      ...appDangers(place, difference),
      ...dangers(difference, knownUrls),
    ];
    const risk = reasons.length > 0 ? 'high' : cosmetic ? 'cosmetic' : 'normal';
    const path = pointerTo(difference.keys);
    const id = shortHash([place, path, summary, reasons, essence ?? { before, after }]);
    return { id, path, before, after, summary, risk, reasons };
  });
  return edits.sort(riskiest);
}

/** An edit as it is shown: one from a text to a text also says which words changed. */
export function withWords(edit: Edit): Edit & { readonly words?: readonly Words[] } {
  const { before, after } = edit;
  const isText = typeof before === 'string' && typeof after === 'string';
  return isText ? { ...edit, words: wordChanges(before, after) } : edit;
}
