import { LRUCache } from 'lru-cache';
import type { Pair } from '../../domain/review/changes.js';
import {
  ratingOf,
  uncompared,
  type Analysis,
  type Rating,
  type Versions,
} from '../../domain/review/comparison.js';
import { createGrouping, inReviewOrder, type Group } from '../../domain/review/groups.js';
import { riskiest } from '../../domain/review/risk.js';
import { paced } from '../main-thread.js';
import type { TextWork } from '../ports/text-work.js';
import { createTurns } from '../turns.js';

/** Enough for the largest change that one server can have. */
const CACHED_MARKS = 250_000;
const CACHED_CHARACTERS = 16_000_000;
const PAIRS_LOADED_AT_ONCE = 10;
/** The groups of the largest change take tens of megabytes while they are made. */
const GROUPINGS = { atOnce: 2, each: 1 } as const;
/** A comparison that passed its deadline is tried again once a reviewer has had time to decide. */
const RETRY_MS = 600_000;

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

interface Comparing<Result extends {}> {
  readonly cache: LRUCache<string, Result>;
  /** Gives nothing if it passes its deadline. */
  readonly work: (serverId: string, versions: Versions, key: string) => Promise<Result | undefined>;
  readonly instead: (analysis: Analysis) => Result;
}

/** Gives each pair with its result, in order. A result is worked out once, whoever asks for it. */
function remembering<Result extends {}>(
  textsOf: DefinitionTexts,
  { cache, work, instead }: Comparing<Result>,
) {
  const underWay = new Map<string, Promise<Result>>();

  async function compare(serverId: string, versions: Versions, key: string) {
    const finished = await work(serverId, versions, key);
    const result = finished ?? instead(uncompared(versions));
    cache.set(key, result, finished ? {} : { ttl: RETRY_MS });
    return result;
  }

  function begin(serverId: string, versions: Versions, key: string) {
    const working = compare(serverId, versions, key).finally(() => underWay.delete(key));
    underWay.set(key, working);
    return working;
  }

  return async function* each<P extends Pair>(serverId: string, pairs: readonly P[]) {
    let loaded = { until: 0, texts: new Map() as ReadonlyMap<string, string> };
    for await (const [at, pair] of paced(serverId, pairs.entries())) {
      const key = keyOf(pair);
      const known = () => cache.get(key) ?? underWay.get(key);
      if (at >= loaded.until && known() === undefined) {
        const until = at + PAIRS_LOADED_AT_ONCE;
        const wanted = pairs
          .slice(at, until)
          .flatMap(({ from, to }) => [from ?? [], to ?? []].flat());
        loaded = { until, texts: await textsOf(wanted) };
      }
      const result: Result = await (known() ??
        begin(serverId, versionsOf(pair, loaded.texts), key));
      yield { pair, result };
    }
  };
}

async function groupsOf<Change extends Rating>(serverId: string, changes: readonly Change[]) {
  const grouping = createGrouping<Change>();
  for await (const change of paced(serverId, changes)) grouping.add(change);
  const groups: Group<Change>[] = [];
  for await (const group of paced(serverId, grouping.groups())) groups.push(group);
  return groups.sort(inReviewOrder);
}

/**
 * Compares versions of definitions. The result depends only on the two fingerprints, so it is kept.
 * Ordering and grouping need a little about every change, and a page needs all about a few; the
 * two are kept apart so that large definitions cannot push the first out.
 */
export function createAnalyser(textsOf: DefinitionTexts, textWork: TextWork) {
  const ratings = new LRUCache<string, Rating>({
    maxSize: CACHED_MARKS,
    sizeCalculation: ({ edits }) => edits.length + 2,
  });
  const rated = remembering<Rating>(textsOf, {
    cache: ratings,
    work: async (serverId, versions) => (await textWork.run(serverId, 'rate', versions)).value,
    instead: (analysis) => ({ ...ratingOf(analysis.edits), isUncompared: true }),
  });
  const analysed = remembering<string>(textsOf, {
    cache: new LRUCache({ maxSize: CACHED_CHARACTERS, sizeCalculation: ({ length }) => length }),
    // A change that was ranked without a comparison is shown that way too.
    work: async (serverId, versions, key) =>
      ratings.get(key)?.isUncompared
        ? undefined
        : (await textWork.run(serverId, 'analyse', versions)).value,
    instead: (analysis) => JSON.stringify(analysis),
  });

  const groupings = createTurns(GROUPINGS);

  async function allRated<P extends Pair>(serverId: string, pairs: readonly P[]) {
    const all: (P & Rating)[] = [];
    for await (const { pair, result } of rated(serverId, pairs)) all.push({ ...pair, ...result });
    return all;
  }

  return {
    /** Every pair with its risk and the ids of its edits, riskiest first and otherwise in order. */
    ranked: async <P extends Pair>(serverId: string, pairs: readonly P[]) =>
      (await allRated(serverId, pairs)).sort(riskiest),

    async grouped<P extends Pair>(serverId: string, pairs: readonly P[]) {
      const changes = await allRated(serverId, pairs);
      return groupings.run(serverId, () => groupsOf(serverId, changes));
    },

    /** The pairs in full, for as long as the caller reads on. `size` is the length of the JSON. */
    async *analysed<P extends Pair>(serverId: string, pairs: readonly P[]) {
      for await (const { pair, result } of analysed(serverId, pairs)) {
        yield { ...pair, ...(JSON.parse(result) as Analysis), size: result.length };
      }
    },
  };
}
