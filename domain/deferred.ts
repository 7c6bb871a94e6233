/** `Promise.withResolvers`, which Node 20 lacks. */
export function deferred<Value>() {
  let resolve: (value: Value) => void = ignore;
  let reject: (reason: unknown) => void = ignore;
  const promise = new Promise<Value>((onValue, onError) => {
    resolve = onValue;
    reject = onError;
  });
  return { promise, resolve, reject };
}

function ignore() {}
