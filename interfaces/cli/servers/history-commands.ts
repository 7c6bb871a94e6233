import { describeAlone } from '../../../domain/review/timeline.js';
import type { ServerEvent } from '../../../domain/server/events.js';
import type { ItemOf } from '../../client/types.js';
import type { Cli } from '../cli.js';
import type { Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { clip, shortHash, shortTime } from '../output/text.js';

const MAX_DETAIL_LENGTH = 100;

/** The wording is the console's. A URL or a fingerprint is added where the event has one. */
function describe(event: ServerEvent) {
  const { summary, why } = describeAlone(event);
  const url = event.type === 'ServerRegistered' ? event.data.settings.url : undefined;
  const detail = why ?? ('fingerprint' in event.data ? shortHash(event.data.fingerprint) : url);
  return detail === undefined ? summary : `${summary} (${detail})`;
}

const HISTORY_COLUMNS: Columns<ItemOf<'/servers/{slug}/history'>> = {
  rev: ({ revision }) => revision,
  time: ({ at }) => shortTime(at),
  by: ({ actor, actorName }) => actorName ?? actor,
  event: (entry) => clip(describe(entry as unknown as ServerEvent), MAX_DETAIL_LENGTH),
};

export function historyCommands(program: Command, cli: Cli) {
  program
    .command('history <server>')
    .description('list all that has happened to a server, oldest first')
    .examples('history docs', 'servers capabilities docs --at 12')
    .action(async (slug: string) => {
      const entries = await cli.terminal.progress('Reading the history', () =>
        cli.api.list('/servers/{slug}/history', { slug }),
      );
      cli.showList(entries, HISTORY_COLUMNS, 'No events.');
    });
}
