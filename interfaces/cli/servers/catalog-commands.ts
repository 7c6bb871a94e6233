import type { Command } from 'commander';
import type { entrySchema } from '../../api/catalog/catalog-routes.js';
import type { Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { examples, kindOption, limitOption } from '../options.js';
import { summaryOf } from './server-lines.js';
import type { Columns } from '../output/table.js';
import { shortHash } from '../output/text.js';

type Entry = Answer<typeof entrySchema>;

const COLUMNS: Columns<Entry> = {
  server: ({ server }) => server,
  kind: ({ kind }) => kind,
  name: ({ name }) => name,
  fingerprint: ({ fingerprint }) => shortHash(fingerprint),
  description: summaryOf,
};

export function catalogCommands(program: Command, cli: Cli) {
  program
    .command('catalog [words...]')
    .description('search the approved capabilities')
    .option('--server <slug>', "only this server's")
    .addOption(kindOption())
    .addOption(limitOption(Infinity).default(Infinity, 'all'))
    .addHelpText('after', examples('catalog search tickets', 'catalog --server docs --kind tool'))
    .action(async (words: string[], options: { limit: number; server?: string; kind?: string }) => {
      const { limit, ...filter } = options;
      const query = { ...filter, q: words.join(' ') || undefined };
      const entries = await cli.api.list<Entry>('/catalog', query, limit);
      cli.showList(entries, COLUMNS, 'Nothing in the catalog matches.');
    });
}
