import { describeAlone } from '../../../domain/review/timeline.js';
import type { ServerEvent } from '../../../domain/server/events.js';
import type { Check, ItemOf } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { limitOption, type Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { clip, count, shortHash, shortTime } from '../output/text.js';
import { suggestionLines } from './allowance-lines.js';
import { redirectLines, refreshLines, resultOf } from './server-lines.js';

const CHECK_COLUMNS: Columns<Check> = {
  time: ({ at }) => shortTime(at),
  result: resultOf,
  ms: ({ latencyMs }) => Math.round(latencyMs),
  trigger: ({ trigger }) => trigger,
  http: ({ httpStatus }) => httpStatus,
  message: ({ error }) => error?.message ?? '',
};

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

const OWN_GATEWAYS = {
  as_read: "Its team's own gateways serve it as it was just read.",
  approved: "Its team's own gateways, too, serve only what is approved.",
};

async function refresh(cli: Cli, slug: string) {
  const result = await cli.terminal.progress(`Reading ${slug}`, () =>
    cli.api.post('/servers/{slug}/refresh', { slug }),
  );
  cli.show(result, () => [
    ...refreshLines(result, slug),
    ...suggestionLines(slug, result.ok ? result.suggestions : []),
  ]);
  if (!result.ok) cli.failed = true;
  if (!result.ok || cli.json) return;
  const server = await cli.api.get('/servers/{slug}', { slug });
  if (server.reviewedByTeam && result.added + result.changed > 0) {
    cli.terminal.print([
      `Its team's gateways serve only what its admins have approved: mcp-ledger changes ${slug}`,
    ]);
  }
  if (server.pendingChanges === 0) return;
  const tell = (many: number, why: string) =>
    many > 0
      ? [`${count(many, 'change is', 'changes are')} ${why}: mcp-ledger changes ${slug}`]
      : [];
  cli.terminal.print([
    ...tell(server.undecidedChanges, 'out of the catalog until approved'),
    ...tell(server.pendingChanges - server.undecidedChanges, 'rejected'),
    OWN_GATEWAYS[server.ownServers],
  ]);
}

export function readingCommands(program: Command, cli: Cli) {
  program
    .define('refresh <server>', 'read a server again, and withdraw what has changed')
    .examples('refresh docs', "refresh docs --json | jq '.changed'")
    .action(refresh.bind(null, cli));

  program
    .define('check <server>', 'test the connection now; exits with 1 if it fails')
    .action(async (slug: string) => {
      const check = await cli.terminal.progress(`Checking ${slug}`, () =>
        cli.api.post('/servers/{slug}/checks', { slug }),
      );
      const why = check.error ? `: ${check.error.message}` : '';
      cli.show(check, () => [
        [resultOf(check), ` after ${Math.round(check.latencyMs)} ms${why}`],
        ...redirectLines(slug, check.error),
      ]);
      if (!check.ok) cli.failed = true;
    });

  program
    .define('checks <server>', "list a server's latest checks, newest first")
    .addOption(limitOption(20))
    .action(async (slug: string, { limit }: { limit: number }) => {
      const { items } = await cli.api.get('/servers/{slug}/checks', { slug });
      cli.showList(items.slice(0, limit), CHECK_COLUMNS, 'No checks yet.');
    });

  program
    .define('history <server>', 'list all that has happened to a server, oldest first')
    .examples('history docs', 'servers capabilities docs --at 12')
    .action(async (slug: string) => {
      const entries = await cli.terminal.progress('Reading the history', () =>
        cli.api.list('/servers/{slug}/history', { slug }),
      );
      cli.showList(entries, HISTORY_COLUMNS, 'No events.');
    });
}
