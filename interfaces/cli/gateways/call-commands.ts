import { answerInWords } from '../../../domain/calls/call-record.js';
import type { Answer, Call, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { limitOption, type Command } from '../options.js';
import { fields, plainColumns, table, type Columns } from '../output/table.js';
import { count, paint, shortHash, shortTime, type Line } from '../output/text.js';

const COLUMNS: Columns<Call> = {
  time: ({ at }) => shortTime(at),
  caller: ({ callerName, callerId }) => callerName ?? callerId,
  ...plainColumns('gateway', 'name'),
  fingerprint: ({ fingerprint }) => (fingerprint ? shortHash(fingerprint) : undefined),
  ms: ({ latencyMs }) => Math.round(latencyMs),
  outcome: ({ outcome, reason, count }) => [
    paint(
      outcome === 'ok' ? 'green' : 'red',
      reason ? `${outcome}: ${answerInWords({ outcome, reason }) ?? reason}` : outcome,
    ),
    count > 1 ? ` (${count} calls)` : '',
  ],
};

const callLines = (call: Answer<'/calls/{id}'>): Line[] => [
  ...table([call], COLUMNS),
  '',
  ...fields({ Gateway: call.gatewayId, Server: call.serverId, Capability: call.capability }),
  '',
  ...(JSON.stringify(call.definition, null, 2)?.split('\n') ?? ['No definition was served.']),
];

function usageLines({ from, total, groups, otherCalls }: Answer<'/usage'>): Line[] {
  const { calls, errors, refusals } = total;
  const busiest = table(groups, {
    busiest: ({ callerName, callerId, gateway, outcome, server, capability }) =>
      callerName ?? callerId ?? gateway ?? outcome ?? [server ?? '-', ' ', capability ?? ''],
    ...plainColumns('calls', 'errors', 'refusals'),
  });
  return [
    `${count(calls, 'call')} since ${shortTime(from)}: ${errors} failed, ${refusals} refused.`,
    ...(calls > 0 ? busiest : []),
    ...(otherCalls > 0 ? [`Less busy groups have ${count(otherCalls, 'call')} more.`] : []),
  ];
}

const withFilters = (command: Command) =>
  command
    .option('--gateway <slug>', 'through this gateway')
    .option(
      '--gateway-id <id>',
      'with --gateway: through the one that had this id, even if deleted',
    )
    .option('--server <slug>', 'to this server')
    .option('--server-id <id>', 'with --server: to the one that had this id, even if deleted')
    .option('--team <slug>', "through this team's gateways or to its servers")
    .option('--caller <id>', 'by this person or service account')
    .option('--capability <name>', "by the server's own name for it")
    .option('--fingerprint <hash>', 'that were served this very definition')
    .option('--outcome <outcome>', 'such as ok or denied')
    .option('--from <time>', 'from this time, such as 2026-01-31T09:00:00Z')
    .option('--to <time>', 'before this time');

export function callCommands(program: Command, cli: Cli) {
  withFilters(
    program.define('calls [id]', 'list calls, newest first, or show one and its definition'),
  )
    .addOption(limitOption(50))
    .examples('calls --gateway agents --outcome denied')
    .action(async (id: string | undefined, query: Input<'/calls'>) =>
      id === undefined
        ? cli.showList(await cli.api.list('/calls', query), COLUMNS, 'No calls.')
        : cli.show(await cli.api.get('/calls/{id}', { id }), callLines),
    );

  withFilters(program.define('usage', 'count calls, by default those of 30 days'))
    .choice(
      '--by <field>',
      'what to rank',
      ['capability', 'server', 'caller', 'gateway', 'outcome'],
      'capability',
    )
    .addOption(limitOption(10))
    .examples('usage --gateway agents --by caller')
    .action(async (query: Input<'/usage'>) =>
      cli.show(await cli.api.get('/usage', query), usageLines),
    );
}
