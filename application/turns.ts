interface Party {
  running: number;
  readonly waiting: Set<() => void>;
}

export type Turns = ReturnType<typeof createTurns>;

/**
 * Lets `atOnce` pieces of work run, and at most `each` of one party's. The next turn goes to the
 * party that has the fewest running, and among those to the one whose last turn is longest ago.
 */
export function createTurns({ atOnce, each }: { readonly atOnce: number; readonly each: number }) {
  const parties = new Map<string, Party>();
  let running = 0;

  function giveNext() {
    if (running >= atOnce) return;
    let next: [string, Party] | undefined;
    for (const entry of parties) {
      const [, party] = entry;
      if (party.waiting.size > 0 && party.running < (next?.[1].running ?? each)) next = entry;
    }
    if (next === undefined) return;
    const [name, party] = next;
    parties.delete(name);
    parties.set(name, party);
    const [begin] = party.waiting;
    begin?.();
  }

  /** Waits for a turn, or until `signal`. Gives the function that ends the turn. */
  const take = (name: string, signal?: AbortSignal) =>
    new Promise<() => void>((resolve, reject) => {
      signal?.throwIfAborted();
      const party = parties.get(name) ?? { running: 0, waiting: new Set() };
      parties.set(name, party);

      function moveOn() {
        if (party.running + party.waiting.size === 0) parties.delete(name);
        giveNext();
      }
      function giveUp() {
        party.waiting.delete(begin);
        moveOn();
        reject(signal?.reason as Error);
      }
      function begin() {
        signal?.removeEventListener('abort', giveUp);
        party.waiting.delete(begin);
        party.running++;
        running++;
        resolve(() => {
          party.running--;
          running--;
          moveOn();
        });
      }

      signal?.addEventListener('abort', giveUp);
      party.waiting.add(begin);
      giveNext();
    });

  return {
    /** Runs `work` in a turn of the party `name`. `signal` ends only the wait for that turn. */
    async run<Result>(name: string, work: () => Promise<Result>, signal?: AbortSignal) {
      const end = await take(name, signal);
      try {
        return await work();
      } finally {
        end();
      }
    },
  };
}
