import type { CatalogEntry, Input } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { kindOption, limitOption, type Command } from '../options.js';
import type { Columns } from '../output/table.js';
import { shortHash } from '../output/text.js';
import { summaryOf } from './server-lines.js';

const COLUMNS: Columns<CatalogEntry> = {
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
    .examples('catalog search tickets', 'catalog --server docs --kind tool')
    .action(async (words: string[], filter: Input<'/catalog'>) => {
      const q = words.join(' ') || undefined;
      const entries = await cli.api.list('/catalog', { ...filter, q });
      cli.showList(entries, COLUMNS, 'Nothing in the catalog matches.');
    });
}
