import { takeBackup } from '../../../infrastructure/backup/take-backup.js';
import { openControlPort } from '../../../infrastructure/database/control-port.js';
import { examineRunning } from '../../../infrastructure/doctor/examine.js';
import { VERSION } from '../../version.js';
import type { WireFeature } from '../feature.js';
import { READ_MODEL_CHECKS } from '../maintenance.js';

/** Runs `backup` and `doctor` for the commands, which cannot open an embedded database in use. */
export const controlPort: WireFeature = async ({ settings, database, store, log, onClose }) => {
  if (!database.embedded) return {};
  async function* findings() {
    yield JSON.stringify(await examineRunning(settings, database, store, READ_MODEL_CHECKS));
  }
  const commands = new Map<string, () => AsyncIterable<Uint8Array | string>>([
    ['backup', () => takeBackup(database, store, VERSION)],
    ['doctor', findings],
  ]);
  onClose(await openControlPort(settings.DATA_DIR, commands, log));
  return {};
};
