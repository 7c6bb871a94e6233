import { Plus, Users } from 'lucide-react';
import { Link, Route, Switch } from 'wouter';
import { navigate } from 'wouter/use-browser-location';
import { api, mayOnPlatform, path, useItems, useMe, type Team } from '../api.js';
import { Badge } from '../ui/badge.js';
import { DialogButton } from '../ui/dialog.js';
import { NameAndSlug, SelectField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { capitalised, number } from '../ui/format.js';
import { personOption } from '../ui/options.js';
import { PageHeader } from '../ui/page.js';
import { Empty, NotFound } from '../ui/states.js';
import { SearchedTable, type Column } from '../ui/table.js';
import { RowTitle } from '../ui/text.js';
import { POLICIES } from './choices.js';
import { TeamPage } from './team-page.js';

const COLUMNS: Column<Team>[] = [
  {
    header: 'Team',
    cell: ({ slug, name, archived }) => (
      <RowTitle
        href={path`/teams/${slug}`}
        name={name}
        badge={archived && <Badge tone="warn">Archived</Badge>}
        code={slug}
      />
    ),
  },
  {
    header: 'Your role',
    cell: ({ role }) => (role ? capitalised(role) : <span className="muted">None</span>),
  },
  {
    header: 'Publishing',
    secondary: true,
    cell: (team) => POLICIES[team.effectivePublishingPolicy].label,
  },
  { header: 'Members', end: true, cell: ({ memberCount }) => number(memberCount) },
];

function NewTeam() {
  const me = useMe();
  const people = useItems('/people').data ?? [me];
  const form = useForm({
    initial: { name: '', slug: '', owner: me.id },
    submit: (team) => api.post('/teams', { body: team }),
    success: 'Team created',
    onDone: ({ slug }) => navigate(path`/teams/${slug}`),
  });
  return (
    <Form form={form} submitLabel="Create team">
      <NameAndSlug form={form} hint="It never changes." />
      <SelectField
        label="Owner"
        options={people.filter(({ status }) => status === 'active').map(personOption)}
        {...form.field('owner')}
      />
    </Form>
  );
}

function TeamList() {
  const adding = mayOnPlatform(useMe(), 'manage_platform') && (
    <DialogButton variant="primary" icon={Plus} label="New team" title="New team">
      <NewTeam />
    </DialogButton>
  );
  return (
    <>
      <PageHeader title="Teams" actions={adding}>
        A team owns servers and gateways, and its roles say who may do what to them.
      </PageHeader>
      <SearchedTable
        noun="team"
        rows={useItems('/teams')}
        columns={COLUMNS}
        textOf={({ name, slug }) => `${name} ${slug}`}
      >
        <Empty icon={Users} title="No teams yet">
          A platform admin creates teams, and a team’s admins invite people. Yours would be under{' '}
          <Link href="/me/invitations">your invitations</Link>.
        </Empty>
      </SearchedTable>
    </>
  );
}

export default function TeamRoutes() {
  return (
    <Switch>
      <Route path="/teams" component={TeamList} />
      <Route path="/teams/:slug/*?">{({ slug }) => <TeamPage key={slug} slug={slug} />}</Route>
      <NotFound />
    </Switch>
  );
}
