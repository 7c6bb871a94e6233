import type { Check } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { EXIT } from '../exit.js';
import { limitOption, type Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { count, shortTime } from '../output/text.js';
import { refreshLines, resultOf } from './server-lines.js';

const CHECK_COLUMNS: Columns<Check> = {
  time: ({ at }) => shortTime(at),
  result: resultOf,
  ms: ({ latencyMs }) => Math.round(latencyMs),
  trigger: ({ trigger }) => trigger,
  http: ({ httpStatus }) => httpStatus,
  message: ({ error }) => error?.message ?? '',
};

async function refresh(cli: Cli, slug: string) {
  const result = await cli.terminal.progress(`Reading ${slug}`, () =>
    cli.api.post('/servers/{slug}/refresh', { slug }),
  );
  cli.show(result, () => refreshLines(result));
  if (!result.ok) cli.exitCode = EXIT.failed;
  if (!result.ok || cli.json) return;
  const { pendingChanges } = await cli.api.get('/servers/{slug}', { slug });
  if (pendingChanges === 0) return;
  const waiting = count(pendingChanges, 'change is', 'changes are');
  cli.terminal.print([`${waiting} out of the catalog until approved: mcp-ledger changes ${slug}`]);
}

export function readingCommands(program: Command, cli: Cli) {
  program
    .command('refresh <server>')
    .description('read a server again, and withdraw what has changed')
    .examples('refresh docs', "refresh docs --json | jq '.changed'")
    .action(refresh.bind(null, cli));

  program
    .command('check <server>')
    .description('test the connection now; exits with 1 if it fails')
    .action(async (slug: string) => {
      const check = await cli.terminal.progress(`Checking ${slug}`, () =>
        cli.api.post('/servers/{slug}/checks', { slug }),
      );
      const why = check.error ? `: ${check.error.message}` : '';
      cli.show(check, () => [[resultOf(check), ` after ${Math.round(check.latencyMs)} ms${why}`]]);
      if (!check.ok) cli.exitCode = EXIT.failed;
    });

  program
    .command('checks <server>')
    .description("list a server's latest checks, newest first")
    .addOption(limitOption(20))
    .action(async (slug: string, { limit }: { limit: number }) => {
      const { items } = await cli.api.get('/servers/{slug}/checks', { slug });
      cli.showList(items.slice(0, limit), CHECK_COLUMNS, 'No checks yet.');
    });
}
