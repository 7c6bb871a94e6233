import { Argument } from 'commander';
import { PLATFORM_ROLES } from '../../../domain/access/platform.js';
import type { Body, Input, Person } from '../../client/types.js';
import type { Cli } from '../cli.js';
import { findPerson } from '../lookup.js';
import { requireChange, type Command } from '../options.js';
import { plainColumns, type Columns } from '../output/table.js';
import { shortTime } from '../output/text.js';
import { afterSaying, keysQuery, withKeyOffer, type ImpactOptions } from './consequences.js';

const COLUMNS: Columns<Person> = {
  ...plainColumns('name', 'email', 'status'),
  'platform role': ({ platformRole }) => platformRole,
  teams: ({ teams }) => teams.map(({ slug, role }) => `${slug} (${role})`).join(', ') || undefined,
  id: ({ id }) => id,
};

export function peopleCommands(program: Command, cli: Cli) {
  const people = program
    .define('people', 'manage people, named by email address, id or whole name')
    .examples(
      'people add editor@example.com --name "Docs editor"',
      'people code editor@example.com',
      'people role reviewer@example.com admin',
    );
  const show = (person: Person) => cli.showRow(person, COLUMNS);
  const idOf = async (wanted: string) => (await findPerson(cli, wanted)).id;

  people
    .define('list [search]', 'list people')
    .action(async (q: string | undefined) =>
      cli.showList(await cli.api.list('/people', { q }), COLUMNS, 'Nobody matches.'),
    );

  people
    .define('add <email>', 'add a person')
    .requiredOption('--name <name>', 'their name')
    .action(async (email: string, { name }: { name: string }) =>
      show(await cli.api.post('/people', { body: { email, name } })),
    );

  people
    .define('edit <person>', "change a person's name or email address")
    .option('--name <name>', 'their name')
    .option('--email <email>', 'their email address')
    .action(async (wanted: string, body: Body<'/people/{id}', 'patch'>) => {
      requireChange(body);
      show(await cli.api.patch('/people/{id}', { id: await idOf(wanted), body }));
    });

  people
    .define('code <person>', 'make a one-time code, which the person gives to "mcp-ledger enrol"')
    .action(async (wanted: string) => {
      const made = await cli.api.post('/people/{id}/enrolment-code', { id: await idOf(wanted) });
      cli.terminal.note([`This code works once, until ${shortTime(made.expiresAt)}:`]);
      cli.show(made, () => [made.code]);
    });

  const impactOf = (id: string, action: Input<'/people/{id}/impact'>['action']) =>
    cli.api.get('/people/{id}/impact', { id, action });

  people
    .define('role <person>', "set a person's platform role")
    .addArgument(new Argument('<role>').choices([...PLATFORM_ROLES, 'none']))
    .action(async (wanted: string, role: NonNullable<Person['platformRole']> | 'none') => {
      const { id, platformRole } = await findPerson(cli, wanted);
      const body = { role: role === 'none' ? null : role };
      const change = async () =>
        show(await cli.api.put('/people/{id}/platform-role', { id, body }));
      const isDemotion = platformRole === 'admin' && role !== 'admin';
      await (isDemotion ? afterSaying(cli, impactOf(id, 'demote'), {}, change) : change());
    });

  withKeyOffer(
    people.define('suspend <person>', "stop all of a person's tokens and keys, at once"),
  ).action(async (wanted: string, options: ImpactOptions) => {
    const id = await idOf(wanted);
    await afterSaying(cli, impactOf(id, 'suspend'), options, async () =>
      show(await cli.api.post('/people/{id}/suspend', { id, ...keysQuery(options) })),
    );
  });

  people
    .define('reinstate <person>', 'end a suspension; browser sessions stay ended')
    .action(async (wanted: string) =>
      show(await cli.api.post('/people/{id}/reinstate', { id: await idOf(wanted) })),
    );

  withKeyOffer(people.command('erase <person>'))
    .description("erase a person's name and email address for good, and end their access")
    .confirms()
    .action(async (wanted: string, options: ImpactOptions) => {
      const { id, name, email } = await findPerson(cli, wanted);
      await afterSaying(cli, impactOf(id, 'erase'), options, async () => {
        await cli.confirm(`Erase ${name} (${email ?? id}) for good?`);
        await cli.api.delete('/people/{id}', { id, ...keysQuery(options) });
        cli.show({ erased: id }, () => [`Erased ${id}.`]);
      });
    });
}
