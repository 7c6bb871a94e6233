import type { ReadModels } from '../../application/ports/read-models.js';
import type { Position } from '../../domain/events.js';
import { accessProjection } from '../access/projection.js';
import { approvedCatalog } from '../approved-catalog/projection.js';
import type { RunningSnapshot } from '../snapshot/live-snapshot.js';
import { CATCH_UP_MS, type Runner } from './runner.js';

const SERVING = [approvedCatalog.name, accessProjection.name];

export function createReadModels(
  runner: Runner,
  snapshot: RunningSnapshot,
  onLag: () => Promise<void>,
): ReadModels {
  /** The snapshot is known to hold everything up to here. */
  let served: Position = '';

  async function catchUp(position: Position, projections?: readonly string[]) {
    const caughtUp = async () => {
      const projected = await runner.reach(position, CATCH_UP_MS, projections);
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
    else if (position > served) served = position;
    return inTime;
  }

  return {
    catchUp,
    catchUpServing: async (position) => position <= served || catchUp(position, SERVING),
    keepPace: (position, one) => runner.reach(position, CATCH_UP_MS, one ? [one] : undefined),
  };
}
