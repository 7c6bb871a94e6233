import type { Cli } from '../cli.js';
import { EXIT, explain } from '../exit.js';
import type { Command } from '../options.js';
import { table } from '../output/table.js';

async function rotate(cli: Cli) {
  const { rotateKey } = await import('../../root/maintenance.js');
  const report = await rotateKey(cli.env).catch(explain);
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
  if (unreadable.length > 0 || isUnfinished) cli.exitCode = EXIT.failed;
  cli.show(report, () => [
    ...table(tables, {
      table: (each) => each.table,
      resealed: (each) => each.resealed,
      current: (each) => each.current,
      unreadable: (each) => each.unreadable.length,
    }),
    '',
    ...unreadable,
    ...verdict.filter((line) => typeof line === 'string'),
  ]);
}

export function rotateKeyCommand(program: Command, cli: Cli) {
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
