import { once } from 'node:events';

/** Aborts at the first request to stop. npm passes a signal on, so one can arrive twice. */
export function stopSignal(...also: NodeJS.Signals[]): AbortSignal {
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', ...also]) process.on(signal, () => stopping.abort());
  return stopping.signal;
}

export async function untilAborted(signal: AbortSignal) {
  if (!signal.aborted) await once(signal, 'abort');
}
