import { Option, type Command } from 'commander';
import type { servedSchema } from '../../api/audit/schemas.js';
import { path, type Answer, type Query } from '../api-client.js';
import { download, exportLog } from './export.js';
import { ENTRY_COLUMNS, tail, type Entry } from './tail.js';
import type { VerifyOptions } from './verify.js';
import type { Cli } from '../cli.js';
import { usageError } from '../exit.js';
import { examples, limitOption, repeated, wholeNumber } from '../options.js';
import { table, type Columns } from '../output/table.js';
import { count, shortHash, shortTime } from '../output/text.js';

type Served = Answer<typeof servedSchema>;
type Saved = { output?: string };

const withFilters = (command: Command) =>
  command
    .option('--team <slug>', "only this team's entries")
    .option('--server <slug>', 'only those about this server')
    .option('--actor <id>', 'only what this person did, or "system"')
    .option('--action <action>', 'such as server.approve, or a family such as "server.*"')
    .option('--except <action>', 'leave out this action or family, such as calls.seal')
    .option('--target <id>', 'only what was done to this')
    .option('--request-id <id>', 'only what this request did')
    .option('--from <time>', 'from this RFC 3339 time on')
    .option('--to <time>', 'before this RFC 3339 time');

const outputOption = () => new Option('-o, --output <file>', 'write a new file, and not to stdout');

const startOption = () =>
  new Option('--start <index>', 'begin at this entry').argParser(wholeNumber);

const SERVED_COLUMNS: Columns<Served['items'][number]> = {
  server: ({ server }) => server,
  kind: ({ kind }) => kind,
  name: ({ name }) => name,
  fingerprint: ({ fingerprint }) => shortHash(fingerprint),
  'approved by': ({ approval }) =>
    approval ? approval.actorName || approval.actor : "nobody (the team's own)",
  'approved at': ({ approval }) => (approval ? shortTime(approval.at) : undefined),
  entry: ({ approval }) => approval?.index,
};

async function showServed(cli: Cli, slug: string, query: Query) {
  const pages: Served[] = [];
  const route = path`/audit/gateways/${slug}/served`;
  for await (const page of cli.api.pages<Served>(route, query)) pages.push(page);
  const items = pages.flatMap((page) => page.items);
  const { at, gateway } = pages[0] ?? {};
  const why = gateway?.teamArchived ? ': its team was archived' : '';
  cli.show({ at, gateway, items }, () => [
    `At ${at}, ${slug} could serve ${count(items.length, 'capability', 'capabilities')}${why}.`,
    ...(items.length > 0 ? table(items, SERVED_COLUMNS) : []),
  ]);
}

function proofRoute(subject: string | undefined, since: unknown) {
  if (subject === undefined) {
    if (since !== undefined) return '/audit/consistency';
    throw usageError("Name an entry's index or a call's id, or pass --since.");
  }
  return /^\d+$/.test(subject)
    ? path`/audit/entries/${subject}/proof`
    : path`/audit/calls/${subject}/proof`;
}

function readingCommands(audit: Command, cli: Cli) {
  withFilters(audit.command('list'))
    .description('list entries, newest first')
    .addOption(limitOption(50))
    .addHelpText('after', examples('audit list --server docs --action "capability.*"'))
    .action(async ({ limit, ...filter }: Query & { limit: number }) => {
      const entries = await cli.api.list<Entry>('/audit', { ...filter, order: 'newest' }, limit);
      cli.showList(entries, ENTRY_COLUMNS, 'No entry that you may read matches.');
    });

  withFilters(audit.command('tail'))
    .description('follow new entries; with --json, one object a line')
    .addOption(startOption())
    .option('--limit <count>', 'stop after this many', wholeNumber)
    .addHelpText('after', examples('audit tail --team tools', 'audit tail --start 0 --json'))
    .action(({ limit, ...query }: Query & { limit?: number }) => tail(cli, query, limit));

  withFilters(audit.command('export'))
    .description('download entries, oldest first')
    .addOption(
      new Option('--format <format>', 'only ndjson can be verified')
        .choices(['ndjson', 'csv', 'ocsf'])
        .default('ndjson'),
    )
    .option('--size <size>', 'only what a checkpoint of this size covers', wholeNumber)
    .addOption(startOption())
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples('audit export -o audit.ndjson', 'audit export --format csv --team tools'),
    )
    .action(({ output, ...query }: Query & Saved) => exportLog(cli, query, output));

  audit
    .command('served <gateway>')
    .description('say what a gateway could serve at a time, and who approved each item')
    .option('--at <time>', 'an RFC 3339 time (default: now)')
    .addHelpText('after', examples('audit served agents --at 2026-03-01T09:30:00Z'))
    .action((slug: string, query: Query) => showServed(cli, slug, query));
}

function evidenceCommands(audit: Command, cli: Cli) {
  audit
    .command('key')
    .description('get the key that verifies checkpoints')
    .addOption(outputOption())
    .addHelpText('after', examples('audit key -o ledger.vkey'))
    .action(({ output }: Saved) => download(cli, '/audit/key', {}, output));

  audit
    .command('checkpoint')
    .description('get a signed checkpoint of the log, to keep elsewhere')
    .addOption(outputOption())
    .addHelpText('after', examples('audit checkpoint -o march.checkpoint'))
    .action(({ output }: Saved) => download(cli, '/audit/checkpoint', {}, output));

  audit
    .command('prove [entry-or-call]')
    .description("get a proof of an entry (by index), of a call (by id), or of the log's growth")
    .option(
      '--since <size>',
      'also show that the log extends the checkpoint of this size',
      wholeNumber,
    )
    .option('--size <size>', 'prove it against the checkpoint of this size', wholeNumber)
    .addOption(outputOption())
    .addHelpText(
      'after',
      examples('audit prove 42 -o entry.json', 'audit prove --since 1200 -o growth.json'),
    )
    .action((subject: string | undefined, { output, ...scope }: Query & Saved) =>
      download(cli, proofRoute(subject, scope.since), scope, output),
    );

  audit
    .command('verify <file>')
    .description('check an export or a proof, offline; "-" reads stdin')
    .requiredOption('--key <key>', 'the verifier key, or its file; may be repeated', repeated)
    .option('--checkpoint <file>', 'one that you kept; may be repeated', repeated)
    .option('--allow-uncovered', 'accept an export that goes on past the last checkpoint')
    .addHelpText(
      'after',
      examples(
        'audit verify audit.ndjson --key ledger.vkey --checkpoint march.checkpoint',
        'audit verify entry.json --key ledger.vkey',
      ),
    )
    .action(async (file: string, options: VerifyOptions) => {
      const { verify } = await import('./verify.js');
      await verify(cli, file, options);
    });
}

export function auditCommands(program: Command, cli: Cli) {
  const audit = program
    .command('audit')
    .description('read, export, prove and verify the audit log');
  readingCommands(audit, cli);
  evidenceCommands(audit, cli);
}
