import type { Command } from 'commander';
import type { accountSchema } from '../../api/access/service-account-routes.js';
import { path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { accountRoute } from '../lookup.js';
import { examples, yesOption, type Yes } from '../options.js';
import { table, type Columns } from '../output/table.js';

type Account = Answer<typeof accountSchema>;

const COLUMNS: Columns<Account> = { name: ({ name }) => name, id: ({ id }) => id };

export function accountCommands(program: Command, cli: Cli) {
  const accounts = program
    .command('accounts')
    .description("manage a team's service accounts, which hold gateway keys")
    .addHelpText(
      'after',
      examples(
        'accounts create support triage',
        'keys create prod --team support --account triage',
      ),
    );

  accounts
    .command('list <team>')
    .description('list service accounts')
    .action(async (team: string) => {
      const all = await cli.api.list<Account>(path`/teams/${team}/service-accounts`);
      cli.showList(all, COLUMNS, 'No service accounts.');
    });

  accounts
    .command('create <team> <name>')
    .description('create a service account')
    .action(async (team: string, name: string) => {
      const account = await cli.api.post<Account>(path`/teams/${team}/service-accounts`, { name });
      cli.show(account, () => table([account], COLUMNS));
    });

  accounts
    .command('delete <team> <name>')
    .description('delete a service account and revoke its keys')
    .addOption(yesOption())
    .action(async (team: string, name: string, { yes }: Yes) => {
      const route = await accountRoute(cli, team, name);
      await cli.confirm(`Delete ${name} and revoke its keys?`, yes);
      await cli.api.delete(route);
      cli.show({ deleted: name }, () => [`Deleted ${name}.`]);
    });
}
