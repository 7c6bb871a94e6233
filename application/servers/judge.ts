import { LRUCache } from 'lru-cache';
import {
  NOT_CHECKED,
  PAST_DEADLINE,
  type Definition,
  type Listed,
} from '../../domain/capability/capability.js';
import { DAY_MS } from '../../domain/time.js';
import type { TextWork } from '../ports/text-work.js';

const CACHED_VERDICTS = 200_000;
const TEXTS_AT_ONCE = 20;
/** What one server's definitions may take at one go. The rest wait for the next. */
const BUDGET_MS = 10_000;
/** A definition that passed the deadline is tried again after this, and then ever more rarely. */
const FIRST_RETRY_MS = 30_000;

interface Verdict {
  readonly invalid: string | undefined;
  /** Set if the check passed its deadline. `at` is on the monotonic clock. */
  readonly retry?: { readonly at: number; readonly afterMs: number };
}

export type Judge = ReturnType<typeof createJudge>;

const keyOf = ({ kind, fingerprint }: Listed) => `${kind} ${fingerprint}`;

/** Applies the rules of validity. A verdict depends on the text alone, so it is kept. */
export function createJudge(textWork: TextWork, now = () => performance.now()) {
  const verdicts = new LRUCache<string, Verdict>({ max: CACHED_VERDICTS });

  function isDue(listed: Listed) {
    const verdict = verdicts.get(keyOf(listed));
    return verdict === undefined || (verdict.retry?.at ?? Infinity) <= now();
  }

  function pastDeadline(key: string): Verdict {
    const last = verdicts.get(key)?.retry;
    const afterMs = last ? Math.min(4 * last.afterMs, DAY_MS) : FIRST_RETRY_MS;
    return { invalid: PAST_DEADLINE, retry: { at: now() + afterMs, afterMs } };
  }

  async function check(serverId: string, definition: Definition) {
    const { kind, text } = definition;
    const { value, ms } = await textWork.run(serverId, 'judge', { kind, text });
    verdicts.set(keyOf(definition), value ?? pastDeadline(keyOf(definition)));
    return ms;
  }

  /** Gives `listed` with its verdicts. `withTexts` is asked only for what has to be checked. */
  return async function judge<Item extends Listed>(
    serverId: string,
    listed: readonly Item[],
    withTexts: (some: Item[]) => Promise<readonly Definition[]>,
    signal?: AbortSignal,
  ): Promise<Item[]> {
    const wasTried = (item: Item) => Number(verdicts.has(keyOf(item)));
    const due = listed.filter(isDue).sort((a, b) => wasTried(a) - wasTried(b));
    let spentMs = 0;
    const mayGoOn = () => spentMs < BUDGET_MS && !signal?.aborted;
    while (due.length > 0 && mayGoOn()) {
      for (const definition of await withTexts(due.splice(0, TEXTS_AT_ONCE))) {
        if (mayGoOn() && isDue(definition)) spentMs += await check(serverId, definition);
      }
    }
    return listed.map((item) => {
      const { invalid } = verdicts.get(keyOf(item)) ?? { invalid: NOT_CHECKED };
      return { ...item, invalid };
    });
  };
}
