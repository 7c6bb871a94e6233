// Preloaded into a replica, this prints what its heap and buffers hold after a full collection,
// whenever the process gets SIGUSR2.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';

process.on('SIGUSR2', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  // The buffers that one collection frees are counted as free only after the next.
  collect();
  collect();
  const { heapUsed, external } = process.memoryUsage();
  console.error(`live ${heapUsed + external}`);
});
