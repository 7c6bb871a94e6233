import { trimChecks } from '../../../application/servers/trim-checks.js';
import { takeBackup } from '../../../infrastructure/backup/take-backup.js';
import { openControlPort } from '../../../infrastructure/database/control-port.js';
import { allHealthStatuses } from '../../../projections/health/queries.js';
import { VERSION } from '../../version.js';
import { examineRunning } from '../doctor/doctor.js';
import type { WireFeature } from '../feature.js';

const TRIM_EVERY_MS = 86_400_000;

export const operations: WireFeature = async (core) => {
  const { settings, database, store, log } = core;
  async function* findings() {
    yield JSON.stringify(await examineRunning(settings, database, store));
  }
  if (database.embedded) {
    const commands = new Map<string, () => AsyncIterable<Uint8Array | string>>([
      ['backup', () => takeBackup(database, store, VERSION)],
      ['doctor', findings],
    ]);
    core.onClose(await openControlPort(settings.DATA_DIR, commands, log));
  }
  const retentionMs = settings.HEALTH_RETENTION;
  const run = async (signal: AbortSignal) =>
    trimChecks(store, await allHealthStatuses(core.sql), retentionMs, signal);
  return {
    jobs: retentionMs > 0 ? [{ name: 'health retention', everyMs: TRIM_EVERY_MS, run }] : [],
  };
};
