import type { Cli } from '../cli.js';
import type { DemoOptions } from '../demo/demo.js';
import { wholeNumber, type Command } from '../options.js';

export function runningCommands(program: Command, cli: Cli) {
  program
    .command('serve')
    .description('run the API and the gateways, with settings from the environment')
    .choice(
      '--role <role>',
      '"gateway" serves only gateways, from the database alone',
      ['all', 'gateway'],
      'all',
    )
    .action(async ({ role }: { role: string }) => {
      const { serve, serveGateways } = await import('./serve.js');
      await (role === 'gateway' ? serveGateways(cli) : serve(cli));
    });

  program
    .command('demo')
    .description('see it all work on sample servers, in a data folder that is then removed')
    .option('--stay', 'add a longer history and keep running, to be explored in the console')
    .option('--port <port>', 'listen on this port, and not on any free one', wholeNumber)
    .action(async (options: DemoOptions) => (await import('../demo/demo.js')).demo(cli, options));
}
