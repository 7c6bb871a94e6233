import type { ServiceAccount } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { findAccount } from '../lookup.js';
import type { Command, Yes } from '../options.js';
import type { Columns } from '../output/table.js';

const COLUMNS: Columns<ServiceAccount> = { name: ({ name }) => name, id: ({ id }) => id };

export function accountCommands(program: Command, cli: Cli) {
  const accounts = program
    .command('accounts')
    .description("manage a team's service accounts, which hold gateway keys")
    .examples('accounts create support triage', 'keys create prod --team support --account triage');

  accounts
    .command('list <team>')
    .description('list service accounts')
    .action(async (team: string) => {
      const all = await cli.api.list('/teams/{team}/service-accounts', { team });
      cli.showList(all, COLUMNS, 'No service accounts.');
    });

  accounts
    .command('create <team> <name>')
    .description('create a service account')
    .action(async (team: string, name: string) => {
      const body = { name };
      cli.showRow(await cli.api.post('/teams/{team}/service-accounts', { team, body }), COLUMNS);
    });

  accounts
    .command('delete <team> <name>')
    .description('delete a service account and revoke its keys')
    .confirms()
    .action(async (team: string, name: string, { yes }: Yes) => {
      const { id } = await findAccount(cli, team, name);
      await cli.confirm(`Delete ${name} and revoke its keys?`, yes);
      await cli.api.delete('/teams/{team}/service-accounts/{id}', { team, id });
      cli.show({ deleted: name }, () => [`Deleted ${name}.`]);
    });
}
