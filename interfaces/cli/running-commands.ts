import type { Command } from 'commander';
import type { Cli } from './cli.js';

export function runningCommands(program: Command, cli: Cli) {
  program
    .command('serve')
    .description('run the API and the gateways, with settings from the environment')
    .action(async () => (await import('./serve.js')).serve(cli));
}
