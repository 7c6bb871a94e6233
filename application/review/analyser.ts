import { setImmediate as nextTurn } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import type { Pair } from '../../domain/review/changes.js';
import type { Analysis, Rating, Versions } from '../../domain/review/comparison.js';
import { createGrouping } from '../../domain/review/groups.js';
import { riskiest } from '../../domain/review/risk.js';
import type { Comparer } from '../ports/comparer.js';

/** Enough for the largest change that one server can have. */
const CACHED_MARKS = 250_000;
const CACHED_CHARACTERS = 16_000_000;
const PAIRS_LOADED_AT_ONCE = 10;
const TURN_MS = 5;

/** Canonical texts by fingerprint. */
export type DefinitionTexts = (fingerprints: string[]) => Promise<ReadonlyMap<string, string>>;

export type Analyser = ReturnType<typeof createAnalyser>;

const keyOf = ({ kind, from = '', to = '' }: Pair) => `${kind} ${from} ${to}`;

function versionsOf({ kind, from, to }: Pair, texts: ReadonlyMap<string, string>): Versions {
  const [earlier, later] = [from, to].map((fingerprint) => {
    if (fingerprint === undefined || texts.has(fingerprint))
      return fingerprint && texts.get(fingerprint);
    throw new Error(`The definition ${fingerprint} is not in the history.`);
  });
  return { kind, earlier, later };
}

/** Gives each pair with its result, in order. A result is worked out once, whoever asks for it. */
function remembering<Result extends object>(
  textsOf: DefinitionTexts,
  cache: LRUCache<string, Result>,
  work: (versions: Versions) => Promise<Result>,
) {
  const underWay = new Map<string, Promise<Result>>();

  function begin(key: string, versions: Versions) {
    const working = work(versions)
      .then((result) => (cache.set(key, result), result))
      .finally(() => underWay.delete(key));
    underWay.set(key, working);
    return working;
  }

  return async function* each<P extends Pair>(pairs: readonly P[]): AsyncGenerator<P & Result> {
    let turnEnds = performance.now() + TURN_MS;
    let loaded = { until: 0, texts: new Map() as ReadonlyMap<string, string> };
    for (const [at, pair] of pairs.entries()) {
      const key = keyOf(pair);
      const known = () => cache.get(key) ?? underWay.get(key);
      if (at >= loaded.until && known() === undefined) {
        const until = at + PAIRS_LOADED_AT_ONCE;
        const wanted = pairs
          .slice(at, until)
          .flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
        loaded = { until, texts: await textsOf(wanted) };
      }
      yield { ...pair, ...(await (known() ?? begin(key, versionsOf(pair, loaded.texts)))) };
      if (performance.now() < turnEnds) continue;
      await nextTurn();
      turnEnds = performance.now() + TURN_MS;
    }
  };
}

/**
 * Compares versions of definitions. The result depends only on the two fingerprints, so it is kept.
 * Ordering and grouping need a little about every change, and a page needs all about a few; the
 * two are kept apart so that large definitions cannot push the first out.
 */
export function createAnalyser(textsOf: DefinitionTexts, comparer: Comparer) {
  const ratings = new LRUCache<string, Rating>({
    maxSize: CACHED_MARKS,
    sizeCalculation: ({ edits }) => edits.length + 2,
  });
  const analyses = new LRUCache<string, Analysis>({
    maxSize: CACHED_CHARACTERS,
    sizeCalculation: ({ size }) => size,
  });
  const rated = remembering(textsOf, ratings, comparer.rate);

  return {
    /** Every pair with its risk and the ids of its edits, riskiest first and otherwise in order. */
    async ranked<P extends Pair>(pairs: readonly P[]) {
      const all: (P & Rating)[] = [];
      for await (const pair of rated(pairs)) all.push(pair);
      return all.sort(riskiest);
    },

    async grouped<P extends Pair>(pairs: readonly P[]) {
      const grouping = createGrouping<P & Rating>();
      for await (const pair of rated(pairs)) grouping.add(pair);
      return grouping.groups();
    },

    /** The pairs in full, for as long as the caller reads on. */
    analysed: remembering(textsOf, analyses, comparer.analyse),
  };
}
