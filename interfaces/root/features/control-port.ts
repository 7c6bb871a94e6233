import { takeBackup } from '../../../infrastructure/backup/take-backup.js';
import { openControlPort } from '../../../infrastructure/database/control-port.js';
import { VERSION } from '../../version.js';
import { examineRunning } from '../doctor/doctor.js';
import type { WireFeature } from '../feature.js';

/** Runs `backup` and `doctor` for the commands, which cannot open an embedded database in use. */
export const controlPort: WireFeature = async ({ settings, database, store, log, onClose }) => {
  if (!database.embedded) return {};
  async function* findings() {
    yield JSON.stringify(await examineRunning(settings, database, store));
  }
  const commands = new Map<string, () => AsyncIterable<Uint8Array | string>>([
    ['backup', () => takeBackup(database, store, VERSION)],
    ['doctor', findings],
  ]);
  onClose(await openControlPort(settings.DATA_DIR, commands, log));
  return {};
};
