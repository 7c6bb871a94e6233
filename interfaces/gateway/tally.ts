/** Counts work that is under way, without holding on to any of it. */
export function createTally() {
  let count = 0;
  const waiters: (() => void)[] = [];
  return {
    begin() {
      count++;
    },
    end: () => {
      if (--count === 0) for (const wake of waiters.splice(0)) wake();
    },
    allEnded: () => new Promise<void>((wake) => (count === 0 ? wake() : waiters.push(wake))),
  };
}
