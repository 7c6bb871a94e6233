import type { Command } from 'commander';
import type { ServerEvent } from '../../../domain/server/events.js';
import type { historyEntrySchema } from '../../api/servers/schemas.js';
import { path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { examples } from '../options.js';
import type { Columns } from '../output/table.js';
import { clip, count, shortHash, shortTime } from '../output/text.js';

type HistoryEntry = Answer<typeof historyEntrySchema>;

const MAX_DETAIL_LENGTH = 100;

function describe(event: ServerEvent): string {
  switch (event.type) {
    case 'ServerRegistered':
      return `registered at ${event.data.settings.url}`;
    case 'SettingsChanged':
      return `changed ${Object.keys(event.data).join(', ')}`;
    case 'CapabilityAdded':
    case 'CapabilityChanged': {
      const { kind, name, fingerprint, invalid } = event.data;
      const verdict = invalid ? `not served: ${invalid}` : 'found valid';
      const what =
        event.type === 'CapabilityAdded' ? 'added' : event.data.cause ? verdict : 'changed';
      return `${kind} ${name} ${what} (${shortHash(fingerprint)})`;
    }
    case 'CapabilitiesOutdated':
      return `withdrew ${count(event.data.definitions.length, 'definition')} no longer listed`;
    case 'CapabilityGone':
      return `${event.data.kind} ${event.data.name} gone`;
    case 'RefreshCompleted': {
      const { listed, added, changed, gone } = event.data;
      return `read: ${listed} listed, ${added} added, ${changed} changed, ${gone} gone`;
    }
    case 'RefreshFailed':
      return `could not be read: ${event.data.error.message}`;
    case 'PublicationRequested':
      return 'sent for review';
    case 'ServerApproved':
      return `approved, with ${count(event.data.fingerprints.length, 'definition')}`;
    case 'ServerRejected':
      return `rejected: ${event.data.note}`;
    case 'ServerWithdrawn':
      return 'withdrawn';
    case 'ServerReturnedToReview':
      return `returned to review: ${event.data.reason}`;
    case 'CapabilitiesApproved':
      return `approved ${event.data.capabilities.map(({ name }) => name).join(', ')}`;
    case 'ChangeRejected':
      return `rejected the change to ${event.data.name}: ${event.data.note}`;
    case 'ReaderChanged':
      return 'changed whose connection reads it';
    case 'EveryoneSignedOut':
      return 'signed everyone out';
    case 'ServerDeleted':
      return 'deleted';
    default:
      // An installation can be newer than its CLI.
      return (event as { type: string }).type;
  }
}

const HISTORY_COLUMNS: Columns<HistoryEntry> = {
  rev: ({ revision }) => revision,
  time: ({ at }) => shortTime(at),
  by: ({ actor, actorName }) => actorName ?? actor,
  event: (entry) => clip(describe(entry as unknown as ServerEvent), MAX_DETAIL_LENGTH),
};

export function historyCommands(program: Command, cli: Cli) {
  program
    .command('history <server>')
    .description('list all that has happened to a server, oldest first')
    .addHelpText('after', examples('history docs', 'servers capabilities docs --at 12'))
    .action(async (slug: string) => {
      const entries = await cli.terminal.progress('Reading the history', () =>
        cli.api.list<HistoryEntry>(path`/servers/${slug}/history`),
      );
      cli.showList(entries, HISTORY_COLUMNS, 'No events.');
    });
}
