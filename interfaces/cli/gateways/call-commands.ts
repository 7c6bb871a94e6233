import type { Command } from 'commander';
import type { callSchema } from '../../api/calls/call-routes.js';
import type { Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { examples, limitOption } from '../options.js';
import type { Columns } from '../output/table.js';
import { paint, shortHash, shortTime } from '../output/text.js';

type Call = Answer<typeof callSchema>;

const COLUMNS: Columns<Call> = {
  time: ({ at }) => shortTime(at),
  caller: ({ callerName, callerId }) => callerName ?? callerId,
  gateway: ({ gateway }) => gateway,
  name: ({ name }) => name,
  fingerprint: ({ fingerprint }) => (fingerprint ? shortHash(fingerprint) : undefined),
  ms: ({ latencyMs }) => Math.round(latencyMs),
  outcome: ({ outcome, reason }) =>
    paint(outcome === 'ok' ? 'green' : 'red', reason ? `${outcome}: ${reason}` : outcome),
};

export function callCommands(program: Command, cli: Cli) {
  program
    .command('calls')
    .description('list calls through gateways, newest first')
    .option('--gateway <slug>', 'through this gateway')
    .option('--server <slug>', 'to this server')
    .option('--team <slug>', "through this team's gateways or to its servers")
    .option('--capability <name>', "by the server's own name for it")
    .option('--fingerprint <hash>', 'that were served this very definition')
    .option('--outcome <outcome>', 'such as ok or denied')
    .option('--from <time>', 'from this time, such as 2026-01-31T09:00:00Z')
    .option('--to <time>', 'before this time')
    .addOption(limitOption(50))
    .addHelpText('after', examples('calls --gateway agents --outcome denied'))
    .action(async ({ limit, ...query }: { limit: number }) =>
      cli.showList(await cli.api.list<Call>('/calls', query, limit), COLUMNS, 'No calls.'),
    );
}
