import type { Cli } from '../cli.js';
import { EXIT } from '../exit.js';
import type { Command } from '../options.js';
import { paint } from '../output/text.js';

const STYLES = { ok: 'green', warning: 'yellow', failed: 'red' } as const;
const WIDTHS = { status: 9, check: 13 } as const;

async function doctor(cli: Cli, strict: boolean) {
  const { examine } = await import('../../root/maintenance.js');
  const findings = await cli.terminal.progress('Checking', () => examine(cli.env));
  const ok = findings.every(({ status }) => status === 'ok' || (status === 'warning' && !strict));
  if (!ok) cli.exitCode = EXIT.failed;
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
    .action(({ strict = false }: { strict?: boolean }) => doctor(cli, strict));
}
