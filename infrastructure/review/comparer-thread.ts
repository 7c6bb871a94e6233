import { parentPort } from 'node:worker_threads';
import { analyse, rate, type Versions } from '../../domain/review/comparison.js';

const WORK = { rate, analyse };

export interface Task {
  readonly work: keyof typeof WORK;
  readonly versions: Versions;
}

parentPort?.on('message', ({ work, versions }: Task) => {
  parentPort?.postMessage(WORK[work](versions), []);
});
