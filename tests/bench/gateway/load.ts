import { setTimeout as sleep } from 'node:timers/promises';
import { cpuMeter, databasePids } from './processes.js';

export const CALLERS = 32;
export const TOOLS = 200;
const SLICE_MS = 400;
/** Long enough for the last call records to be written, so that their cost is counted. */
const SETTLE_MS = 100;

let lastText = 0;

export const calling = (name) => async (caller) => {
  const text = `call ${++lastText}`;
  const { content } = await caller('tools/call', { name, arguments: { text } });
  if (content[0].text !== text) throw new Error(`${name} did not echo: ${content[0].text}`);
};

export async function listing(caller) {
  const { tools } = await caller('tools/list', {});
  if (tools.length !== TOOLS) throw new Error(`${tools.length} tools were listed`);
}

/** One kind of request, `work`, to the process `pid` from callers that `connect` makes. */
export async function createLoad(pid, connect, work) {
  const callers = [];
  while (callers.length < CALLERS) callers.push(await connect());
  const load = {
    sent: 0,
    /** Keeps every caller busy until `isDone(begun)`, and gives the latencies. */
    async run(isDone) {
      const latencies = [];
      let begun = 0;
      async function keepCalling(caller) {
        while (!isDone(begun)) {
          begun++;
          const started = performance.now();
          await work(caller);
          latencies.push(performance.now() - started);
        }
      }
      await Promise.all(callers.map(keepCalling));
      load.sent += begun;
      return latencies;
    },

    async slice() {
      const meters = [cpuMeter(() => [pid]), cpuMeter(databasePids)];
      const started = performance.now();
      const latencies = await load.run(() => performance.now() - started > SLICE_MS);
      const seconds = (performance.now() - started) / 1000;
      await sleep(SETTLE_MS);
      const [cpu, databaseCpu] = meters.map((read) => read());
      return { latencies, seconds, cpu, databaseCpu };
    },
  };
  return load;
}

/** Rotates short slices among `loads`, so that a machine's changes of pace touch all alike. */
export async function interleave(loads, rounds) {
  const slices = new Map(loads.map((load) => [load, []]));
  for (let round = 0; round < rounds; round++) {
    for (const load of round % 2 ? loads.toReversed() : loads) {
      slices.get(load).push(await load.slice());
    }
  }
  return (load) => {
    const total = (field) => slices.get(load).reduce((sum, slice) => sum + slice[field], 0);
    const latencies = slices.get(load).flatMap((slice) => slice.latencies);
    return {
      latencies,
      cpu: total('cpu') / latencies.length,
      databaseCpu: total('databaseCpu') / latencies.length,
      perSecond: latencies.length / total('seconds'),
    };
  };
}
