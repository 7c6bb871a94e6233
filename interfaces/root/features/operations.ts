import { takeBackup } from '../../../infrastructure/backup/take-backup.js';
import { openControlPort } from '../../../infrastructure/database/control-port.js';
import { VERSION } from '../../version.js';
import { examineRunning } from '../doctor/doctor.js';
import type { WireFeature } from '../feature.js';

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
  return {};
};
