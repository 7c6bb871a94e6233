function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/**
 * Measures the most CPU time that one thread can have had since now: the lesser of the time that
 * has passed and the CPU time of the process. Node 20 has no clock for a single thread. This one
 * stands still while the process is paused, or other processes have the cores.
 */
export function startStopwatch() {
  const [wall, cpu] = [performance.now(), cpuMs()];
  return () => Math.min(performance.now() - wall, cpuMs() - cpu);
}
