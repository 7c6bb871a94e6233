import type { Log } from '../application/ports/log.js';

export type OnClose = (close: () => unknown) => void;

/** Closes what was opened in the reverse order, and goes on if one of them fails. */
export function createResources(log: Log) {
  const closers: (() => unknown)[] = [];
  const onClose: OnClose = (close) => void closers.push(close);
  async function close() {
    for (let next; (next = closers.pop());) {
      try {
        await next();
      } catch (err) {
        log.error({ err }, 'Something did not close cleanly');
      }
    }
  }
  return { onClose, close };
}
