import { setFlagsFromString } from 'node:v8';

const growBy = (percent: number) => setFlagsFromString(`--heap-growing-percent=${percent}`);

/** Left to itself, V8 lets garbage grow to three times the live heap before a full collection. */
export const keepHeapSmall = () => growBy(50);

/** Lets the heap grow for bulk work, which would spend much of its time on full collections. */
export async function withRoomyHeap(work: () => Promise<void>) {
  growBy(100);
  await work().finally(keepHeapSmall);
}
