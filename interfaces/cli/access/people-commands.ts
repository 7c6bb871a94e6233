import { Argument, type Command } from 'commander';
import { PLATFORM_ROLES } from '../../../domain/access/platform.js';
import type { enrolmentCodeSchema, personSchema } from '../../api/access/schemas.js';
import { path, type Answer } from '../api-client.js';
import type { Cli } from '../cli.js';
import { findPerson, personRoute } from '../lookup.js';
import { examples, requireChange, yesOption, type Yes } from '../options.js';
import { table, type Columns } from '../output/table.js';
import { shortTime } from '../output/text.js';

type Person = Answer<typeof personSchema>;

const COLUMNS: Columns<Person> = {
  name: ({ name }) => name,
  email: ({ email }) => email,
  status: ({ status }) => status,
  'platform role': ({ platformRole }) => platformRole ?? undefined,
  teams: ({ teams }) => teams.map(({ slug, role }) => `${slug} (${role})`).join(', ') || undefined,
  id: ({ id }) => id,
};

export function peopleCommands(program: Command, cli: Cli) {
  const people = program
    .command('people')
    .description('manage people, named by email address, id or whole name')
    .addHelpText(
      'after',
      examples(
        'people add editor@example.com --name "Docs editor"',
        'people code editor@example.com',
        'people role reviewer@example.com admin',
      ),
    );
  const show = (person: Person) => cli.show(person, () => table([person], COLUMNS));

  people
    .command('list [search]')
    .description('list people')
    .action(async (q: string | undefined) =>
      cli.showList(await cli.api.list<Person>('/people', { q }), COLUMNS, 'Nobody matches.'),
    );

  people
    .command('add <email>')
    .description('add a person')
    .requiredOption('--name <name>', 'their name')
    .action(async (email: string, { name }: { name: string }) =>
      show(await cli.api.post<Person>('/people', { email, name })),
    );

  people
    .command('edit <person>')
    .description("change a person's name or email address")
    .option('--name <name>', 'their name')
    .option('--email <email>', 'their email address')
    .action(async (wanted: string, changes: object) => {
      requireChange(changes);
      show(await cli.api.patch<Person>(await personRoute(cli, wanted), changes));
    });

  people
    .command('code <person>')
    .description('make a one-time code, which the person gives to "mcp-ledger enrol"')
    .action(async (wanted: string) => {
      const route = `${await personRoute(cli, wanted)}/enrolment-code`;
      const made = await cli.api.post<Answer<typeof enrolmentCodeSchema>>(route);
      cli.terminal.note([`This code works once, until ${shortTime(made.expiresAt)}:`]);
      cli.show(made, () => [made.code]);
    });

  people
    .command('role <person>')
    .description("set a person's platform role")
    .addArgument(new Argument('<role>').choices([...PLATFORM_ROLES, 'none']))
    .action(async (wanted: string, role: string) => {
      const body = { role: role === 'none' ? null : role };
      show(await cli.api.put<Person>(`${await personRoute(cli, wanted)}/platform-role`, body));
    });

  for (const [verb, description] of [
    ['suspend', "stop all of a person's tokens and keys, at once"],
    ['reinstate', 'end a suspension'],
  ] as const) {
    people
      .command(`${verb} <person>`)
      .description(description)
      .action(async (wanted: string) =>
        show(await cli.api.post<Person>(`${await personRoute(cli, wanted)}/${verb}`)),
      );
  }

  people
    .command('erase <person>')
    .description("erase a person's name and email address for good, and end their access")
    .addOption(yesOption())
    .action(async (wanted: string, { yes }: Yes) => {
      const { id, name, email } = await findPerson(cli, wanted);
      await cli.confirm(`Erase ${name} (${email ?? id}) for good?`, yes);
      await cli.api.delete(path`/people/${id}`);
      cli.show({ erased: id }, () => [`Erased ${id}.`]);
    });
}
