import { setTimeout as sleep } from 'node:timers/promises';

/** Polls until `probe` gives something truthy, and gives that. */
export async function eventually(what, probe, seconds = 30) {
  for (const end = Date.now() + seconds * 1000; Date.now() < end; await sleep(20)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`Still waiting after ${seconds} s: ${what}`);
}
