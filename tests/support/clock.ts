import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** The settings that give a process a clock of its own, and the way to set that clock. */
export function movableClock(folder) {
  const file = join(folder, 'clock-offset');
  writeFileSync(file, '0');
  return {
    settings: {
      CLOCK_OFFSET_FILE: file,
      NODE_OPTIONS: `--import=${new URL('movable-clock.js', import.meta.url).href}`,
    },
    /** Puts the clock `ms` ahead of the true time, and waits until the process would notice. */
    async setOffBy(ms) {
      writeFileSync(`${file}.new`, `${ms}`);
      renameSync(`${file}.new`, file);
      await sleep(50);
    },
  };
}
