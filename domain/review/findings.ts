import { keysOf, memberOf } from '../json/parsed-json.js';
import { pointerStep } from './differences.js';
import {
  asPhrases,
  CHARACTER_PATTERNS,
  FINDING_MESSAGES,
  PHRASE_PATTERNS,
  type FindingRule,
  type Patterns,
} from './finding-rules.js';
import type { Finding } from './shapes.js';
import { codePointLabel } from './visible.js';

export const MAX_FINDINGS = 50;
const MAX_PATH_CHARACTERS = 64_000;
/** A match counts as already there only with this much of the same text on either side. */
const CONTEXT = 40;

type Match = Pick<Finding, 'rule' | 'start' | 'end'>;

function search(text: string, patterns: Patterns, found: Match[]) {
  for (const [rule, pattern] of patterns) {
    pattern.lastIndex = 0;
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      found.push({ rule, start: match.index, end: pattern.lastIndex });
    }
  }
}

/** The matches in one text, in order. Those of one rule that overlap become one. */
export function matchesIn(text: string): Match[] {
  const found: Match[] = [];
  search(text, CHARACTER_PATTERNS, found);
  search(asPhrases(text), PHRASE_PATTERNS, found);
  const latest = new Map<FindingRule, { end: number }>();
  return found
    .sort((a, b) => a.start - b.start)
    .filter((match) => {
      const open = latest.get(match.rule);
      const overlaps = open !== undefined && match.start < open.end;
      if (overlaps) open.end = Math.max(open.end, match.end);
      else latest.set(match.rule, match);
      return !overlaps;
    });
}

/** What Unicode tag characters spell: each stands for one of ASCII. */
const spelled = (run: string) =>
  (run.match(/[\u{e0020}-\u{e007e}]/gu) ?? [])
    .map((tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000))
    .join('');

function messageOf(rule: FindingRule, matched: string) {
  const message = FINDING_MESSAGES[rule];
  if (!['invisible_characters', 'bidi_control', 'terminal_control'].includes(rule)) return message;
  const hidden = spelled(matched);
  return `${message}: ${codePointLabel(matched)}${hidden && `, spelling "${hidden}"`}`;
}

/** A finding without its message, which is made only for those that are listed. */
interface Found extends Omit<Finding, 'message'> {
  readonly text: string;
}

function inText(text: string, earlier: unknown, path: string, where: Finding['in']): Found[] {
  const matches = matchesIn(text);
  if (matches.length === 0) return [];
  const identity = (whole: string, { rule, start, end }: Match) =>
    rule + whole.slice(Math.max(0, start - CONTEXT), end + CONTEXT);
  const edited = text !== earlier && typeof earlier === 'string';
  const known = new Set(edited ? matchesIn(earlier).map((match) => identity(earlier, match)) : []);
  return matches.map((match) => {
    const { rule, start, end } = match;
    const introduced = text !== earlier && !known.has(identity(text, match));
    return { rule, path, in: where, start, end, introduced, text };
  });
}

/** The findings in every string and key of `value`, and in `key`, under which it stands. */
export function* findingsAt(
  path: string,
  key: string,
  value: unknown,
  earlier: unknown,
): Generator<Found> {
  if (value === undefined) return;
  if (key !== '') yield* inText(key, earlier === undefined ? '' : key, path, 'key');
  if (typeof value === 'string') yield* inText(value, earlier, path, 'value');
  for (const member of keysOf(value)) {
    const name = Array.isArray(value) ? '' : member;
    const below = path + pointerStep(member);
    yield* findingsAt(below, name, memberOf(value, member), memberOf(earlier, member));
  }
}

/** A definition's findings. If there are too many to list, each rule's first are among those kept. */
export function findingsOf(definition: unknown, earlier?: unknown) {
  const all = [...findingsAt('', '', definition, earlier)];
  const seen = new Map<string, number>();
  const ranked = all
    .map((finding, order) => {
      const kind = `${finding.rule} ${finding.introduced}`;
      const rank = seen.get(kind) ?? 0;
      seen.set(kind, rank + 1);
      return { finding, order, rank };
    })
    .sort((a, b) => a.rank - b.rank);
  let characters = 0;
  const findings = ranked
    .slice(0, MAX_FINDINGS)
    .filter(
      ({ finding, rank }) => (characters += finding.path.length) < MAX_PATH_CHARACTERS || !rank,
    )
    .sort(
      (a, b) => Number(b.finding.introduced) - Number(a.finding.introduced) || a.order - b.order,
    )
    .map(({ finding: { text, ...finding } }): Finding => {
      const message = messageOf(finding.rule, text.slice(finding.start, finding.end));
      return { ...finding, message };
    });
  return { findings, findingCount: all.length };
}
