type Steps<Results> = { readonly [Index in keyof Results]: () => Promise<Results[Index]> };

/**
 * Runs steps that do not depend on each other. In a transaction, their queries are then sent without
 * waiting for each answer. The first failure is thrown only when all have ended, so that none is
 * left to send a query after the rollback.
 */
export function together<Results extends unknown[]>(...steps: Steps<Results>) {
  const running = steps.map(async (step) => step());
  return Promise.all(running).finally(() => Promise.allSettled(running)) as Promise<Results>;
}
