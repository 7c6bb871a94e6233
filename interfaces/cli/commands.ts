import type { Command } from 'commander';
import type { Cli } from './cli.js';
import { runningCommands } from './running-commands.js';

type AddCommands = (program: Command, cli: Cli) => void;

/**
 * Every command, under its heading in --help. All of these files load at each start, so they
 * import the API's schemas as types only, and anything heavy inside the action that needs it.
 */
export const COMMAND_GROUPS: readonly (readonly [heading: string, ...AddCommands[]])[] = [
  ['Running:', runningCommands],
  ['Servers:'],
  ['Review:'],
  ['Gateways:'],
  ['Audit:'],
  ['Access:'],
];
