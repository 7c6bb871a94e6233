import type { Cli } from '../cli.js';
import { repeated, type Command } from '../options.js';
import type { ExportOptions } from './export.js';
import type { ApplyOptions } from './step.js';

export function configurationCommands(program: Command, cli: Cli) {
  program
    .command('apply')
    .summary("make teams' servers and gateways match a YAML or JSON file")
    .description(
      'Make the servers and gateways of the teams that a file names match it. It shows a plan ' +
        'first, is safe to repeat, and never publishes or approves.',
    )
    .argument('<file>', 'the file, or - for stdin')
    .option('--dry-run', 'show the plan and stop')
    .option('--prune', 'delete what these teams have and the file lacks')
    .option('--rotate-secrets', 'send every secret, even one that looks unchanged')
    .exclusive('--keep-secrets', 'read a variable only where no secret is stored', 'rotateSecrets')
    .confirms()
    .examples('apply ledger.yaml --dry-run --keep-secrets', 'apply ledger.yaml --prune --yes')
    .action(async (file: string, options: ApplyOptions) =>
      (await import('./apply.js')).applyFile(cli, file, options),
    );

  program
    .define('export', 'write servers and gateways as a file for apply, without their secrets')
    .option('--team <slug>', 'only this team (repeatable)', repeated)
    .option('--platform', "only the platform's gateways, or with --team those too")
    .option('-o, --output <file>', 'write it here, as JSON if the name ends in .json')
    .exclusive('--schema', "write the file's JSON Schema instead", 'team', 'platform')
    .examples('export --team platform -o ledger.yaml', 'export --schema -o ledger.schema.json')
    .action(async (options: ExportOptions) =>
      (await import('./export.js')).exportFile(cli, options),
    );
}
