import type { Cli } from '../cli.js';
import type { DemoOptions } from '../demo/demo.js';
import { wholeNumber, type Command } from '../options.js';
import { plainColumns, table } from '../output/table.js';
import { paint } from '../output/text.js';

async function rotate(cli: Cli) {
  const { rotateKey } = await import('../../root/maintenance.js');
  const report = await rotateKey(cli.env);
  const { generated, tables } = report;
  const unreadable = tables.flatMap((each) =>
    each.unreadable.map(({ id, owner }) => `Can't open ${each.table} ${id}, of ${owner}.`),
  );
  const isUnfinished = tables.some(({ skipped }) => skipped > 0);
  const verdict = [
    generated && 'A new key is in the data folder. Back it up.',
    unreadable.length > 0 &&
      'Those were left as they are. Run this again with the key that sealed them as ' +
        'ENCRYPTION_KEY_PREVIOUS, or enter them again.',
    isUnfinished && 'Some values changed meanwhile. Run this again to check those.',
    unreadable.length === 0 && !isUnfinished && 'Every secret is sealed with the current key.',
  ];
  if (unreadable.length > 0 || isUnfinished) cli.failed = true;
  cli.show(report, () => [
    ...table(tables, {
      ...plainColumns('table', 'resealed', 'current'),
      unreadable: (each) => each.unreadable.length,
    }),
    '',
    ...unreadable,
    ...verdict.filter((line) => typeof line === 'string'),
  ]);
}

export function runningCommands(program: Command, cli: Cli) {
  program
    .define('serve', 'run the API and the gateways, with settings from the environment')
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
    .define('demo', 'see it all work on sample servers, in a data folder that is then removed')
    .option('--stay', 'add a longer history and keep running, to be explored in the console')
    .option('--port <port>', 'listen on this port, and not on any free one', wholeNumber)
    .action(async (options: DemoOptions) => (await import('../demo/demo.js')).demo(cli, options));

  program
    .command('rotate-key')
    .summary('seal every stored secret with a new encryption key')
    .description(
      'Seal every stored secret with ENCRYPTION_KEY, opening them with ENCRYPTION_KEY_PREVIOUS. ' +
        'Run it with the settings of "serve", once every replica has both keys. With the embedded ' +
        'database, stop mcp-ledger first; a generated key is replaced by a new one. ' +
        'It is safe to interrupt and to repeat.',
    )
    .action(() => rotate(cli));
}

const STYLES = { ok: 'green', warning: 'yellow', failed: 'red' } as const;
const WIDTHS = { status: 9, check: 13 } as const;

async function doctor(cli: Cli, { strict }: { strict?: boolean }) {
  const { examine } = await import('../../root/maintenance.js');
  const findings = await cli.terminal.progress('Checking', () => examine(cli.env));
  const ok = findings.every(({ status }) => status === 'ok' || (status === 'warning' && !strict));
  if (!ok) cli.failed = true;
  cli.show({ ok, findings }, () =>
    findings.flatMap(({ status, check, message, remedy }) => [
      [paint(STYLES[status], status.padEnd(WIDTHS.status)), check.padEnd(WIDTHS.check), message],
      ...(remedy ? [[' '.repeat(WIDTHS.status + WIDTHS.check), paint('bold', remedy)]] : []),
    ]),
  );
}

export function doctorCommand(program: Command, cli: Cli) {
  program
    .command('doctor')
    .summary('check an installation, and say how to mend what is wrong')
    .description(
      'Check the settings, the connections, the keys, the lag and the audit tree. Run it with ' +
        'the settings of "serve". It changes nothing, and exits with 1 if a check fails.',
    )
    .option('--strict', 'exit with 1 on a warning too')
    .action(doctor.bind(null, cli));
}
