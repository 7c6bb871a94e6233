// A target has:
//   inputs       a fast-check arbitrary of JSON values
//   tokens       pieces of text that mean something to the parser
//   fits         whether an input is within the product's stated limits, and `maxBytes` in all
//   run          does what the product does with an input
//   check        throws if the product's result for an input is wrong
//   allowance    the CPU time that `run` may take: `ms`, and `msPerKiB` of input
import fc from 'fast-check';
import { createRandom, mutated, pumpOf, sizeOf } from './mutations.js';

/** The oracles are slow, so they judge only inputs up to this size. */
const MAX_CHECKED_BYTES = 4096;
const SLOWEST_KEPT = 8;
/** A step tries this many pumps of one input with few copies, and goes on with the dearest. */
const PROBES = { pumps: 12, copies: 32 };
/** Four times the copies take 4 times as long if the cost is linear, and 16 if it is quadratic. */
const GROWTH = { copies: 4, atMost: 10 };

const fits = (target, input) => sizeOf(input) <= target.maxBytes && (target.fits?.(input) ?? true);

export async function wrongness(target, input) {
  try {
    await (sizeOf(input) > MAX_CHECKED_BYTES ? target.run(input) : target.check(input));
    return undefined;
  } catch (error) {
    return { input, problem: `Wrong: ${error.message}` };
  }
}

/** Checks `runs` generated inputs, each also after a mutation. Gives the first find, made small. */
export async function findWrong(target, seed, runs) {
  let find;
  const property = fc.asyncProperty(target.inputs, fc.nat(), async (input, mutation) => {
    const changed = mutated(input, input, createRandom(mutation), target.tokens);
    for (const each of [input, changed].filter((one) => fits(target, one))) {
      const found = await wrongness(target, each);
      if (found) return !(find = found);
    }
    return true;
  });
  await fc.check(property, { seed, numRuns: runs });
  return find;
}

async function cpuMs(target, input) {
  const before = process.cpuUsage();
  await target.run(input);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The least of several runs, since compiling and collecting garbage count as CPU time too. */
async function steadyMs(target, input, measure) {
  let least = Infinity;
  for (let run = 0; run < 4; run++) least = Math.min(least, await measure(target, input));
  return least;
}

const allowedMs = ({ allowance }, input) =>
  allowance.ms + (allowance.msPerKiB * sizeOf(input)) / 1024;

export async function slowness(target, input, measure = cpuMs) {
  const [ms, allowed] = [await steadyMs(target, input, measure), allowedMs(target, input)];
  const problem = `Slow: ${ms.toFixed()} ms of ${allowed.toFixed()}, for ${sizeOf(input)} bytes`;
  return ms > allowed ? { input, problem } : undefined;
}

async function steepness(target, pump, count, measure) {
  const times = [];
  for (const copies of [0, Math.ceil(count / GROWTH.copies), count]) {
    times.push(await steadyMs(target, pump(copies), measure));
  }
  const [base, few, many] = times;
  const isSteep = many - base > target.allowance.ms / 2 && many > few * GROWTH.atMost;
  const problem = `Steep: ${few.toFixed()} ms, and ${many.toFixed()} ms with 4 times the copies`;
  return isSteep ? { input: pump(count), problem } : undefined;
}

/** Of several ways to pump `parent`, the one whose copies add the most time for each byte. */
async function dearestPump(target, parent, random, measure) {
  const [base, size] = [await measure(target, parent), sizeOf(parent)];
  let dearest;
  for (let probe = 0; probe < PROBES.pumps; probe++) {
    const pump = pumpOf(parent, random, target.tokens);
    const input = pump(PROBES.copies);
    const added = sizeOf(input) - size;
    if (added === 0 || !fits(target, input)) continue;
    const cost = ((await measure(target, input)) - base) / (added + 256);
    if (!dearest || cost > dearest.cost) dearest = { pump, cost };
  }
  return dearest?.pump;
}

/**
 * Keeps the inputs that use most of their allowance, and pumps or mutates one of them `steps`
 * times. Gives a `find` that is slow, steep or wrong if there is one, and the `slowest` input.
 */
export async function findSlow(target, seed, steps, measure = cpuMs) {
  const random = createRandom(seed);
  const fresh = fc
    .sample(target.inputs, { seed, numRuns: steps })
    .filter((each) => fits(target, each));
  let kept = fresh.slice(0, SLOWEST_KEPT).map((input) => ({ input, ms: 0, share: 0 }));
  for (let step = 0; step < steps; step++) {
    const parent = random.below(2) === 0 ? random.pick(kept).input : random.pick(fresh);
    const isPumped = random.below(4) > 0;
    const isProbed = isPumped && sizeOf(parent) <= MAX_CHECKED_BYTES;
    const pump = isProbed
      ? await dearestPump(target, parent, random, measure)
      : isPumped && pumpOf(parent, random, target.tokens);
    let count = 2 ** (14 - random.below(random.pick([3, 15])));
    let input = pump ? pump(1) : mutated(parent, random.pick(fresh), random, target.tokens);
    if (pump) {
      const room =
        (target.maxBytes - sizeOf(parent)) / Math.max(1, sizeOf(pump(2)) - sizeOf(input));
      // Half the room is left, since a cost is often the product of two lengths.
      count = Math.min(count, Math.floor(room / 2));
      while (count > 1 && !fits(target, (input = pump(count)))) count >>= 1;
    }
    if (!fits(target, input)) continue;
    let find = await wrongness(target, input);
    let ms = find ? 0 : await measure(target, input);
    const allowed = allowedMs(target, input);
    if (!find && ms / allowed > kept.at(-1).share) ms = Math.min(ms, await measure(target, input));
    if (ms > allowed) find = await slowness(target, input, measure);
    if (pump && ms > target.allowance.ms / 2)
      find ??= await steepness(target, pump, count, measure);
    if (find) return { find, slowest: kept[0] };
    kept = [...kept, { input, ms, share: ms / allowed }]
      .sort((a, b) => b.share - a.share)
      .slice(0, SLOWEST_KEPT);
  }
  return { slowest: kept[0] };
}
