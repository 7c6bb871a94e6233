import type { Call, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { limitOption, type Command } from '../options.js';
import { plainColumns, type Columns } from '../output/table.js';
import { paint, shortHash, shortTime } from '../output/text.js';

const COLUMNS: Columns<Call> = {
  time: ({ at }) => shortTime(at),
  caller: ({ callerName, callerId }) => callerName ?? callerId,
  ...plainColumns('gateway', 'name'),
  fingerprint: ({ fingerprint }) => (fingerprint ? shortHash(fingerprint) : undefined),
  ms: ({ latencyMs }) => Math.round(latencyMs),
  outcome: ({ outcome, reason }) =>
    paint(outcome === 'ok' ? 'green' : 'red', reason ? `${outcome}: ${reason}` : outcome),
};

export function callCommands(program: Command, cli: Cli) {
  program
    .define('calls', 'list calls through gateways, newest first')
    .option('--gateway <slug>', 'through this gateway')
    .option('--server <slug>', 'to this server')
    .option('--team <slug>', "through this team's gateways or to its servers")
    .option('--capability <name>', "by the server's own name for it")
    .option('--fingerprint <hash>', 'that were served this very definition')
    .option('--outcome <outcome>', 'such as ok or denied')
    .option('--from <time>', 'from this time, such as 2026-01-31T09:00:00Z')
    .option('--to <time>', 'before this time')
    .addOption(limitOption(50))
    .examples('calls --gateway agents --outcome denied')
    .action(async (query: Input<'/calls'>) =>
      cli.showList(await cli.api.list('/calls', query), COLUMNS, 'No calls.'),
    );
}
