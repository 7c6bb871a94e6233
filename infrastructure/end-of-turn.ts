let ending: Promise<void> | undefined;

/**
 * Resolves once the event loop has read all that is ready. Calls that wait for it go through each
 * later promise stage back to back, while that stage's code and tables are in the processor's
 * cache. Under load this saves a good part of a call's CPU time, and a lone call waits for nothing.
 */
export const endOfTurn = () =>
  (ending ??= new Promise((resolve) =>
    setImmediate(() => {
      ending = undefined;
      resolve();
    }),
  ));
