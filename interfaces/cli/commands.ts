import type { Command } from 'commander';
import { accountCommands } from './access/account-commands.js';
import { auditCommands } from './audit/audit-commands.js';
import { backupCommands } from './operations/backup-commands.js';
import { callCommands } from './gateways/call-commands.js';
import { catalogCommands } from './servers/catalog-commands.js';
import type { Cli } from './cli.js';
import { connectionCommands } from './oauth/connection-commands.js';
import { grantCommands, keyCommands, tokenCommands } from './access/credential-commands.js';
import { doctorCommand } from './operations/doctor.js';
import { gatewayCommands } from './gateways/gateway-commands.js';
import { historyCommands } from './servers/history-commands.js';
import { importCommands } from './servers/import-commands.js';
import { invitationCommands } from './access/invitation-commands.js';
import { memberCommands } from './access/member-commands.js';
import { peopleCommands } from './access/people-commands.js';
import { platformCommands } from './access/platform-commands.js';
import { projectionCommands } from './operations/projection-commands.js';
import { providerCommands } from './oauth/provider-commands.js';
import { publishingCommands } from './review/publishing-commands.js';
import { readingCommands } from './servers/reading-commands.js';
import { replayCommands } from './review/replay-commands.js';
import { reviewCommands } from './review/review-commands.js';
import { rotateKeyCommand } from './operations/rotate-key.js';
import { runningCommands } from './operations/running-commands.js';
import { serverCommands } from './servers/server-commands.js';
import { signInCommands } from './access/sign-in-commands.js';
import { teamCommands } from './access/team-commands.js';
import { webhookCommands } from './webhooks/webhook-commands.js';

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
