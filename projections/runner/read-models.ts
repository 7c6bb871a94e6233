import type { ReadModels } from '../../application/ports/read-models.js';
import type { RunningSnapshot } from '../snapshot/live-snapshot.js';
import { CATCH_UP_MS, type Runner } from './runner.js';

export const createReadModels = (
  runner: Runner,
  snapshot: RunningSnapshot,
  onLag: () => Promise<void>,
): ReadModels => ({
  keepPace: (position) => runner.reach(position, CATCH_UP_MS),
  async catchUp(position) {
    const caughtUp = async () => {
      const projected = await runner.reach(position, CATCH_UP_MS);
      await snapshot.sync();
      return projected;
    };
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<false>((resolve) => (timer = setTimeout(resolve, CATCH_UP_MS, false)));
    const inTime = await Promise.race([caughtUp().catch(() => false), late]);
    clearTimeout(timer);
    // The command is about to be acknowledged, so nothing older may be served here from now on.
    snapshot.markStaleUntil(position);
    if (!inTime) await onLag();
    return inTime;
  },
});
