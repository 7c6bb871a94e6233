/** Runs `work` once at a time. All who ask during a run share the one that follows it. */
export function createSharedRuns<Result>(work: () => Promise<Result>) {
  let running: Promise<unknown> = Promise.resolve();
  let next: Promise<Result> | undefined;

  return {
    /** Gives the result of a run that begins after this call. */
    run: () =>
      (next ??= running.then(() => {
        next = undefined;
        const result = work();
        running = result.catch(() => undefined);
        return result;
      })),
    isQueued: () => next !== undefined,
    /** Waits for the runs that have been asked for, however they end. */
    finished: async () => {
      await next?.catch(() => undefined);
      await running;
    },
  };
}
