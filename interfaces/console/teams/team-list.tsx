import { Plus, SearchX, Users } from 'lucide-react';
import { Link, useLocation } from 'wouter';
import { api, path } from '../api/client.js';
import { mayOnPlatform, useMe } from '../api/me.js';
import { useItems } from '../api/queries.js';
import type { Person, Team } from '../api/types.js';
import { Badge } from '../ui/badge.js';
import { DialogButton } from '../ui/dialog.js';
import { SelectField } from '../ui/fields.js';
import { isFound, SearchBox } from '../ui/filters.js';
import { Form, useForm } from '../ui/form.js';
import { capitalised, number } from '../ui/format.js';
import { NameAndSlug } from '../ui/name-and-slug.js';
import { personOption } from '../ui/options.js';
import { Card, PageHeader } from '../ui/page.js';
import { useParams } from '../ui/params.js';
import { Empty } from '../ui/states.js';
import { LoadedTable, type Column } from '../ui/table.js';
import { TitleLink } from '../ui/title.js';
import { POLICIES } from './choices.js';

const COLUMNS: Column<Team>[] = [
  {
    header: 'Team',
    cell: ({ slug, name, archived }) => (
      <>
        <span className="row">
          <TitleLink href={path`/teams/${slug}`} name={name} />
          {archived && <Badge tone="warn">Archived</Badge>}
        </span>
        <div className="mono muted">{slug}</div>
      </>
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

function NewTeam({ close }: { close: () => void }) {
  const me = useMe();
  const [, navigate] = useLocation();
  const people = useItems<Person>('/people').data ?? [me];
  const form = useForm({
    initial: { name: '', slug: '', owner: me.id },
    submit: (team) => api.post<Team>('/teams', team),
    blame: { slug_taken: 'slug' },
    success: 'Team created',
    onDone: ({ slug }) => navigate(path`/teams/${slug}`),
  });
  return (
    <Form form={form} submitLabel="Create team" onCancel={close}>
      <NameAndSlug name={form.field('name')} slug={form.field('slug')} hint="It never changes." />
      <SelectField
        label="Owner"
        options={people.filter(({ status }) => status === 'active').map(personOption)}
        {...form.field('owner')}
      />
    </Form>
  );
}

export function TeamList() {
  const teams = useItems<Team>('/teams');
  const [{ q }, set] = useParams('q');
  const matches = ({ name, slug }: Team) => isFound(q, `${name} ${slug}`);
  const adding = mayOnPlatform(useMe(), 'manage_platform') && (
    <DialogButton variant="primary" icon={Plus} label="New team" title="New team">
      {(close) => <NewTeam close={close} />}
    </DialogButton>
  );
  const empty = teams.data?.length ? (
    <Empty icon={SearchX} title="No team matches" />
  ) : (
    <Empty icon={Users} title="No teams yet">
      A platform admin creates teams, and a team’s admins invite people. Yours would be under{' '}
      <Link href="/me/invitations">your invitations</Link>.
    </Empty>
  );
  return (
    <>
      <PageHeader title="Teams" actions={adding}>
        A team owns servers and gateways, and its roles say who may do what to them.
      </PageHeader>
      <div className="row">
        <SearchBox label="Search teams" value={q} onChange={(q) => set({ q })} />
      </div>
      <Card flush>
        <LoadedTable
          label="Teams"
          query={teams}
          columns={COLUMNS}
          where={matches}
          rowKey={({ slug }) => slug}
          empty={empty}
        />
      </Card>
    </>
  );
}
