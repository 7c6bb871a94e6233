import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Pair } from '../../domain/review/changes.js';
import { editsBetween, withWords } from '../../domain/review/edits.js';
import { findingsOf } from '../../domain/review/findings.js';
import type { EditMark } from '../../domain/review/groups.js';
import { riskiest, riskOf, type Risk } from '../../domain/review/risk.js';

/** Enough for the largest change that one server can have. */
const CACHED_MARKS = 250_000;
const CACHED_TEXT_CHARACTERS = 8_000_000;
const PAIRS_LOADED_AT_ONCE = 25;
const TURN_MS = 10;

/** Canonical texts by fingerprint. */
export type DefinitionTexts = (fingerprints: string[]) => Promise<ReadonlyMap<string, string>>;

export interface Rating {
  readonly risk: Risk;
  readonly edits: readonly EditMark[];
}

interface Versions {
  readonly earlier: unknown;
  readonly later: unknown;
  /** The length of both texts. */
  readonly size: number;
}

function rate({ kind }: Pair, { earlier, later }: Versions): Rating {
  const edits = editsBetween(kind, earlier, later).map(({ id, risk }) => ({ id, risk }));
  return { risk: riskOf(edits), edits };
}

function analyse({ kind }: Pair, { earlier, later, size }: Versions) {
  const edits = editsBetween(kind, earlier, later).map(withWords);
  return { risk: riskOf(edits), edits, ...findingsOf(later, earlier), definition: later, size };
}

export type Analysis = ReturnType<typeof analyse>;
export type Analyser = ReturnType<typeof createAnalyser>;

const keyOf = ({ kind, from = '', to = '' }: Pair) => `${kind} ${from} ${to}`;

/**
 * Compares versions of definitions. The result depends only on the two fingerprints, so it is kept.
 * Ordering and grouping need a little about every change, and a page needs all about a few; the
 * two are kept apart so that large definitions cannot push the first out.
 */
export function createAnalyser(textsOf: DefinitionTexts) {
  const ratings = new LRUCache<string, Rating>({
    maxSize: CACHED_MARKS,
    sizeCalculation: ({ edits }) => edits.length + 2,
  });
  const analyses = new LRUCache<string, Analysis>({
    maxSize: CACHED_TEXT_CHARACTERS,
    sizeCalculation: ({ size, edits, findings }) => size + 100 * (edits.length + findings.length),
  });

  /** Works through `pairs` in order, letting other requests run between them. */
  async function* each<P extends Pair, Result extends object>(
    pairs: readonly P[],
    cache: LRUCache<string, Result>,
    work: (pair: Pair, versions: Versions) => Result,
  ): AsyncGenerator<P & Result> {
    let turnEnds = performance.now() + TURN_MS;
    for (let start = 0; start < pairs.length; start += PAIRS_LOADED_AT_ONCE) {
      const batch = pairs.slice(start, start + PAIRS_LOADED_AT_ONCE);
      const cached = new Map(batch.map((pair) => [pair, cache.get(keyOf(pair))]));
      const wanted = batch.flatMap((pair) => (cached.get(pair) ? [] : [pair.from, pair.to]));
      const texts = wanted.length ? await textsOf(wanted.flatMap((one) => one ?? [])) : undefined;
      for (const pair of batch) {
        const result =
          cached.get(pair) ?? cache.get(keyOf(pair)) ?? work(pair, versionsOf(pair, texts));
        cache.set(keyOf(pair), result);
        yield { ...pair, ...result };
        if (performance.now() < turnEnds) continue;
        await nextTurn();
        turnEnds = performance.now() + TURN_MS;
      }
    }
  }

  return {
    /** Every pair with its risk and the ids of its edits, riskiest first and otherwise in order. */
    async ranked<P extends Pair>(pairs: readonly P[]) {
      const rated: (P & Rating)[] = [];
      for await (const pair of each(pairs, ratings, rate)) rated.push(pair);
      return rated.sort(riskiest);
    },

    /** The pairs in full, for as long as the caller reads on. */
    analysed: <P extends Pair>(pairs: readonly P[]) => each(pairs, analyses, analyse),
  };
}

function versionsOf({ from, to }: Pair, texts: ReadonlyMap<string, string> | undefined): Versions {
  const [earlier, later] = [from, to].map((fingerprint) => {
    const text = fingerprint && texts?.get(fingerprint);
    if (fingerprint && !text)
      throw new Error(`The definition ${fingerprint} is not in the history.`);
    return text;
  });
  const parsed = (text: string | undefined): unknown => text && JSON.parse(text);
  const size = (earlier?.length ?? 0) + (later?.length ?? 0);
  return { earlier: parsed(earlier), later: parsed(later), size };
}
