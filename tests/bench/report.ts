export function percentile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.min(sorted.length - 1, Math.floor(sorted.length * share))];
}

export const median = (values) => percentile(values, 0.5);

/** How many milliseconds `work` takes. */
export async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** The samples of each installation. Taking turns, they share any change in the machine's pace. */
export async function inTurns(installations, rounds, sample) {
  const samples = installations.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, each] of installations.entries()) {
      samples[index].push(await sample(each, round));
    }
  }
  return samples;
}

/** Prints a figure beside its target, and fails the benchmark if it is over. */
export function atMost(what, value, limit, unit = '') {
  const met = value <= limit;
  const figure = Number(value.toPrecision(3));
  console.log(`${met ? 'met   ' : 'MISSED'} ${what}: ${figure}${unit} (at most ${limit}${unit})`);
  if (!met) process.exitCode = 1;
}
