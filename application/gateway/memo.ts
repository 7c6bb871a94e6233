/** Works a value out once for each key, and keeps it for as long as the key lives. */
export function memoized<Key extends object, Value>(derive: (key: Key) => Value) {
  const values = new WeakMap<Key, Value>();
  return (key: Key): Value => {
    let value = values.get(key);
    if (value === undefined) values.set(key, (value = derive(key)));
    return value;
  };
}
