import { randomUUID } from 'node:crypto';
import { rebuildRequests } from '../domain/audit/rebuild-request.js';
import { invalid } from '../domain/refusal.js';
import type { Rebuilds } from './ports/rebuilds.js';
import type { Services } from './services.js';
import { asPlatformAdmin, useCase } from './use-case.js';

/** Gives each request its audit entry, once no replica is left that would halt at that event. */
export async function recordRebuilds(services: Services, rebuilds: Rebuilds) {
  for (const { actor, requestId, ...data } of await rebuilds.unrecorded()) {
    if (await services.isBesideFirstRelease()) return;
    await services.commands.record(
      { actor, requestId },
      rebuildRequests,
      data.id,
      (recorded) => (recorded ? undefined : { type: 'RebuildRequested' as const, data }),
      { shownBy: 'audit-log' },
    );
    await rebuilds.markRecorded(data.id);
  }
}

/** Asks for read models, all by default, to be rebuilt beside the live ones. */
export const rebuildReadModels = useCase(
  asPlatformAdmin,
  async ({ services, asker: { actor, requestId } }, rebuilds: Rebuilds, wanted?: string[]) => {
    if (wanted?.some((name) => !rebuilds.names.includes(name))) {
      throw invalid('names', `must be among ${rebuilds.names.join(', ')}`);
    }
    const names = [...new Set(wanted ?? rebuilds.names)];
    const requestedAt = new Date().toISOString();
    await rebuilds.request({ id: randomUUID(), names, requestedAt, actor, requestId });
    await recordRebuilds(services, rebuilds);
  },
);
