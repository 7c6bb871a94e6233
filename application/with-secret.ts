import { Refusal } from '../domain/refusal.js';
import type { Secrets } from './ports/secrets.js';

/**
 * Waits for `write`, and runs `undo` if the rules turn it down. After a failure of the storage the
 * event may have been written, so what it refers to must stay.
 */
export const undoIfRefused = <Result>(write: Promise<Result>, undo: () => Promise<void>) =>
  write.catch(async (error: unknown) => {
    if (error instanceof Refusal && error.kind !== 'unavailable') await undo();
    throw error;
  });

/** Stores `value`, if there is one, before `write` records the event that refers to it. */
export async function withSecret<Result>(
  secrets: Secrets,
  owner: string,
  id: string,
  value: string | undefined,
  write: () => Promise<Result>,
): Promise<Result> {
  if (!value) return write();
  await secrets.save(owner, id, value);
  return undoIfRefused(write(), () => secrets.erase(owner, id));
}
