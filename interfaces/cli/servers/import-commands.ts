import type { Cli } from '../cli.js';
import { repeated, type Command } from '../options.js';
import type { ImportOptions } from './import.js';

export function importCommands(program: Command, cli: Cli) {
  program
    .command('import')
    .summary("register the remote servers in a client's settings or a server.json")
    .description(
      'Register the remote servers in the settings of Claude, Cursor or VS Code, or in an MCP ' +
        'Registry server.json. It shows a plan first, and is safe to repeat.',
    )
    .argument('<file>', 'the file, or - for stdin')
    .requiredOption('--team <slug>', 'the team that will own them')
    .option('--dry-run', 'show the plan and stop')
    .option('--only <name>', 'only the entry of this name (repeatable)', repeated)
    .option('--prefix <text>', 'put this before each slug')
    .option('--input <name=VARIABLE>', 'fill an input from the environment (repeatable)', repeated)
    .option('--identity-token', "send these servers each caller's name, email and teams")
    .confirms()
    .examples(
      'import ~/.claude.json --team platform',
      'import .vscode/mcp.json --team platform --input api-key=DOCS_API_KEY --yes',
      'import server.json --team platform --dry-run --json',
    )
    .action(async (file: string, options: ImportOptions) =>
      (await import('./import.js')).importFile(cli, file, options),
    );
}
