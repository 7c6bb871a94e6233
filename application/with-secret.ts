import { Refusal } from '../domain/refusal.js';
import type { Secrets } from './ports/secrets.js';

/**
 * Stores `value`, if there is one, before `write` records the event that refers to it. It is erased
 * again after a refusal, but kept after any other failure, when the event may have been written.
 */
export async function withSecret<Result>(
  secrets: Secrets,
  owner: string,
  id: string,
  value: string | undefined,
  write: () => Promise<Result>,
): Promise<Result> {
  if (!value) return write();
  await secrets.save(owner, id, value);
  try {
    return await write();
  } catch (error) {
    if (error instanceof Refusal) await secrets.erase(owner, id);
    throw error;
  }
}
