/** Every event of `store`. One `readAll` ends at a size, whatever its limit. */
export async function wholeLog(store) {
  const log = [];
  for (let batch; (batch = await store.readAll(log.at(-1)?.position, 2000)).length > 0;) {
    log.push(...batch);
  }
  return log;
}
