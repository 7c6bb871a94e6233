import type { PublishingPolicy } from '../../../domain/access/platform.js';
import type { NetworkRule } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { policyOption, type Command } from '../options.js';
import { fields, type Columns } from '../output/table.js';
import { yesNo } from '../output/text.js';

const NETWORK_COLUMNS: Columns<NetworkRule> = {
  network: ({ pattern }) => pattern,
  'plain http': ({ allowHttp }) => yesNo(allowHttp),
};

export function platformCommands(program: Command, cli: Cli) {
  const networks = program
    .command('networks')
    .description('manage the internal networks that servers may be on')
    .examples('networks allow 10.20.0.0/16', "networks allow '*.corp.example' --http");

  networks
    .command('list')
    .description('list the allowed networks')
    .action(async () => {
      const rules = await cli.api.list('/networks');
      cli.showList(rules, NETWORK_COLUMNS, 'Only public addresses are allowed.');
    });

  networks
    .command('allow <pattern>')
    .description('allow a CIDR, a host name or *.suffix')
    .option('--http', 'allow plain http there too')
    .action(async (pattern: string, { http: allowHttp }: { http?: boolean }) => {
      const body = { pattern, allowHttp };
      cli.showRow(await cli.api.post('/networks', { body }), NETWORK_COLUMNS);
    });

  networks
    .command('remove <pattern>')
    .description('stop allowing a network')
    .action(async (pattern: string) => {
      await cli.api.delete('/networks', { pattern });
      cli.show({ removed: pattern }, () => [`Removed ${pattern}.`]);
    });

  program
    .command('settings')
    .description("show or change the platform's publishing rules")
    .addOption(policyOption())
    .option('--independent-review', "let nobody approve their own team's servers")
    .option('--no-independent-review', 'lift that rule')
    .action(async (options: { policy?: PublishingPolicy; independentReview?: boolean }) => {
      const { policy: publishingPolicy, independentReview } = options;
      const settings =
        publishingPolicy === undefined && independentReview === undefined
          ? await cli.api.get('/settings')
          : await cli.api.patch('/settings', { body: { publishingPolicy, independentReview } });
      cli.show(settings, () =>
        fields({
          Policy: settings.publishingPolicy,
          'Independent review': yesNo(settings.independentReview),
        }),
      );
    });
}
