/** Has `store` refuse every definition after the next `count`, until the result is called. */
export function failStoringAfter(store, count) {
  const { append } = store;
  store.append = (stream, ...rest) =>
    stream.startsWith('definition-') && count-- <= 0
      ? Promise.reject(new Error('The store is out of order.'))
      : append.call(store, stream, ...rest);
  return () => void (store.append = append);
}
