import { Option, type Command } from 'commander';
import type { Cli } from './cli.js';

export function runningCommands(program: Command, cli: Cli) {
  program
    .command('serve')
    .description('run the API and the gateways, with settings from the environment')
    .addOption(
      new Option('--role <role>', '"gateway" serves only gateways, from the database alone')
        .choices(['all', 'gateway'])
        .default('all'),
    )
    .action(async ({ role }: { role: string }) => {
      const { serve, serveGateways } = await import('./serve.js');
      await (role === 'gateway' ? serveGateways(cli) : serve(cli));
    });
}
