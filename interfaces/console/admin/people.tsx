import { Plus, SearchX } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { differing } from '../../../domain/changes.js';
import { api, path, usePages, type Person } from '../api.js';
import { Badge } from '../ui/badge.js';
import { DialogButton } from '../ui/dialog.js';
import { TextField } from '../ui/fields.js';
import { SearchBox, useParams, useSettled } from '../ui/filters.js';
import { Form, useForm } from '../ui/form.js';
import { capitalised } from '../ui/format.js';
import { Empty } from '../ui/states.js';
import { TableCard, type Column } from '../ui/table.js';
import { RowTitle, Text } from '../ui/text.js';

export const PersonBadges = ({ platformRole, status }: Person) => (
  <>
    {platformRole && <Badge tone="info">Platform {platformRole}</Badge>}
    {status !== 'active' && <Badge tone="warn">{capitalised(status)}</Badge>}
  </>
);

const COLUMNS: Column<Person>[] = [
  {
    header: 'Person',
    cell: ({ id, name, email }) => (
      <RowTitle href={path`/admin/people/${id}`} name={name} detail={<Text>{email ?? ''}</Text>} />
    ),
  },
  {
    header: 'Teams',
    secondary: true,
    cell: ({ teams }) =>
      teams.map(({ slug, role }) => `${slug} (${role})`).join(', ') || (
        <span className="muted">None</span>
      ),
  },
  {
    header: 'Standing',
    cell: (person) => (
      <span className="row">
        <PersonBadges {...person} />
      </span>
    ),
  },
];

/** Edits `person`, or adds a person if there is none. */
export function ProfileForm({ person }: { person?: Person }) {
  const form = useForm({
    initial: { name: person?.name ?? '', email: person?.email ?? '' },
    submit: (values, initial) =>
      person
        ? api.patch('/people/{id}', { id: person.id, body: differing(initial, values) })
        : api.post('/people', { body: values }),
    blame: { email_taken: 'email' },
    success: person ? 'Profile saved' : 'Person added',
    onDone: ({ id }) => !person && navigate(path`/admin/people/${id}`),
  });
  return (
    <Form form={form} submitLabel={person ? 'Save' : 'Add person'}>
      <TextField label="Name" {...form.field('name')} />
      <TextField label="Email address" inputMode="email" {...form.field('email')} />
    </Form>
  );
}

export function People({ mayManage }: { mayManage: boolean }) {
  const [{ q }, { bind }] = useParams('q');
  const people = usePages('/people', { q: useSettled(q) }, { keepPrevious: true });
  return (
    <>
      <div className="row">
        <SearchBox label="Search people" {...bind('q')} />
        {mayManage && (
          <div className="push">
            <DialogButton icon={Plus} label="Add person" title="Add a person">
              <ProfileForm />
            </DialogButton>
          </div>
        )}
      </div>
      <TableCard
        label="People"
        rows={people}
        columns={COLUMNS}
        empty={<Empty icon={SearchX} title="Nobody matches" />}
      />
    </>
  );
}
