import { setTimeout as sleep } from 'node:timers/promises';
import type { Projection } from '../../client/types.js';
import type { Cli } from '../cli.js';
import type { Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { count, paint, shortTime } from '../output/text.js';

const POLL_MS = 300;
const STYLES = { current: 'green', behind: 'yellow', halted: 'red' } as const;

function progressOf({ rebuild, lastRebuild }: Projection) {
  if (rebuild === undefined) return lastRebuild && `finished ${shortTime(lastRebuild.finishedAt)}`;
  const upTo = rebuild.reachedAt === null ? '' : `, up to ${shortTime(rebuild.reachedAt)}`;
  return `${rebuild.error === null ? '' : 'stopped after '}${count(rebuild.events, 'event')}${upTo}`;
}

const COLUMNS: Columns<Projection> = {
  name: ({ name }) => name,
  state: ({ state }) => paint(STYLES[state], state),
  lag: ({ lagSeconds }) => (lagSeconds === null ? undefined : `${lagSeconds.toFixed(1)} s`),
  rebuild: progressOf,
  error: ({ error, rebuild }) => error ?? rebuild?.error,
};

export function projectionCommands(program: Command, cli: Cli) {
  const read = async () => (await cli.api.get('/projections')).items;

  function show(all: readonly Projection[]) {
    cli.showList(all, COLUMNS, 'There are no read models.');
    if (all.some(({ error, rebuild }) => error ?? rebuild?.error)) cli.failed = true;
  }

  const projections = program.define('projections', 'watch and rebuild read models');

  projections
    .define('status', 'show lag, halts and rebuilds; fails if anything has stopped')
    .action(async () => show(await read()));

  projections
    .command('rebuild [names...]')
    .description('build read models again from the log, while the live ones keep serving')
    .option('--no-wait', 'only start it; it runs in the server either way')
    .examples('projections rebuild', 'projections rebuild history --no-wait')
    .action(async (names: string[], { wait }: { wait: boolean }) => {
      const body = { names: names.length > 0 ? names : undefined };
      await cli.api.post('/projections/rebuild', { body });
      const finished = await cli.terminal.progress('Rebuilding', async (update) => {
        for (; ; await sleep(POLL_MS)) {
          const all = await read();
          const running = all.find(({ rebuild }) => rebuild?.error === null);
          if (running === undefined || !wait) return all;
          update(`Rebuilding ${running.name}: ${progressOf(running)}`);
        }
      });
      show(finished);
    });
}
