import type { Command } from 'commander';
import { accountCommands } from './account-commands.js';
import { auditCommands } from './audit-commands.js';
import { backupCommands } from './backup-commands.js';
import { callCommands } from './call-commands.js';
import { catalogCommands } from './catalog-commands.js';
import type { Cli } from './cli.js';
import { connectionCommands } from './connection-commands.js';
import { grantCommands, keyCommands, tokenCommands } from './credential-commands.js';
import { doctorCommand } from './doctor.js';
import { gatewayCommands } from './gateway-commands.js';
import { historyCommands } from './history-commands.js';
import { importCommands } from './import-commands.js';
import { invitationCommands } from './invitation-commands.js';
import { memberCommands } from './member-commands.js';
import { peopleCommands } from './people-commands.js';
import { platformCommands } from './platform-commands.js';
import { projectionCommands } from './projection-commands.js';
import { providerCommands } from './provider-commands.js';
import { publishingCommands } from './publishing-commands.js';
import { readingCommands } from './reading-commands.js';
import { replayCommands } from './replay-commands.js';
import { reviewCommands } from './review-commands.js';
import { rotateKeyCommand } from './rotate-key.js';
import { runningCommands } from './running-commands.js';
import { serverCommands } from './server-commands.js';
import { signInCommands } from './sign-in-commands.js';
import { teamCommands } from './team-commands.js';
import { webhookCommands } from './webhook-commands.js';

type AddCommands = (program: Command, cli: Cli) => void;

/**
 * Every command, under its heading in --help. All of these files load at each start, so they
 * import the API's schemas as types only, and anything heavy inside the action that needs it.
 */
export const COMMAND_GROUPS: readonly (readonly [heading: string, ...AddCommands[]])[] = [
  ['Running:', runningCommands, rotateKeyCommand],
  ['Servers:', serverCommands, importCommands, readingCommands, historyCommands, catalogCommands],
  ['Signing in to servers:', connectionCommands, providerCommands],
  ['Review:', publishingCommands, reviewCommands, replayCommands, webhookCommands],
  ['Gateways:', gatewayCommands, keyCommands, callCommands],
  ['Audit:', auditCommands],
  [
    'Access:',
    grantCommands,
    signInCommands,
    tokenCommands,
    teamCommands,
    memberCommands,
    invitationCommands,
    accountCommands,
    peopleCommands,
    platformCommands,
  ],
  ['Operations:', doctorCommand, backupCommands, projectionCommands],
];
