import type { Command } from 'commander';
import { auditCommands } from './audit-commands.js';
import { catalogCommands } from './catalog-commands.js';
import type { Cli } from './cli.js';
import { historyCommands } from './history-commands.js';
import { importCommands } from './import-commands.js';
import { projectionCommands } from './projection-commands.js';
import { readingCommands } from './reading-commands.js';
import { rotateKeyCommand } from './rotate-key.js';
import { runningCommands } from './running-commands.js';
import { serverCommands } from './server-commands.js';

type AddCommands = (program: Command, cli: Cli) => void;

/**
 * Every command, under its heading in --help. All of these files load at each start, so they
 * import the API's schemas as types only, and anything heavy inside the action that needs it.
 */
export const COMMAND_GROUPS: readonly (readonly [heading: string, ...AddCommands[]])[] = [
  ['Running:', runningCommands, rotateKeyCommand],
  ['Servers:', serverCommands, importCommands, readingCommands, historyCommands, catalogCommands],
  ['Review:'],
  ['Gateways:'],
  ['Audit:', auditCommands],
  ['Access:'],
  ['Operations:', projectionCommands],
];
