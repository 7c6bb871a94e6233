// Preloaded into a process, this moves the wall clock of each of its threads by the milliseconds in
// the file `CLOCK_OFFSET_FILE`. Timers and `performance.now()` go on as they do when a clock is set.
import { readFileSync } from 'node:fs';

const LOOK_EVERY_MS = 20;
const RealDate = Date;
let offset = 0;
let lookedAt = -Infinity;

function now() {
  if (performance.now() - lookedAt > LOOK_EVERY_MS) {
    offset = Number(readFileSync(process.env.CLOCK_OFFSET_FILE, 'utf8'));
    lookedAt = performance.now();
  }
  return RealDate.now() + offset;
}

globalThis.Date = new Proxy(RealDate, {
  construct: (_, given) => (given.length > 0 ? new RealDate(...given) : new RealDate(now())),
  get: (_, key) => (key === 'now' ? now : RealDate[key]),
});
