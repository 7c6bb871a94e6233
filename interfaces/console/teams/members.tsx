import { Plus } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import {
  api,
  may,
  mayOnPlatform,
  useApi,
  useItems,
  useMe,
  type Member,
  type TeamDetail,
} from '../api.js';
import { Badge } from '../ui/badge.js';
import { DialogButton } from '../ui/dialog.js';
import { RadioField, SelectField } from '../ui/fields.js';
import { fieldError, Form, useForm } from '../ui/form.js';
import { capitalised } from '../ui/format.js';
import { personOption } from '../ui/options.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { RowTitle, Text } from '../ui/text.js';
import { mayManage, rolesToGive } from './choices.js';
import { ConfirmImpact } from './consequences.js';

/** Changes the role of `member`, or adds a member if there is none. */
function RoleForm({ team, member }: { team: TeamDetail; member?: Member }) {
  const people = useItems('/people', {}, { enabled: !member }).data ?? [];
  const members = new Set(team.members.map(({ id }) => id));
  const outsiders = people.filter(({ id }) => !members.has(id)).map(personOption);
  const form = useForm({
    initial: { person: member?.id ?? '', role: member?.role ?? 'member' },
    async submit({ person, role }) {
      if (!person) throw fieldError('person', 'Choose a person.');
      return api.put('/teams/{team}/members/{id}', { team: team.slug, id: person, body: { role } });
    },
    blame: { last_owner: 'role' },
    success: member ? 'Role changed' : 'Member added',
  });
  return (
    <Form form={form} submitLabel={member ? 'Change role' : 'Add member'}>
      {!member && (
        <SelectField
          label="Person"
          options={[{ value: '', label: 'Choose…' }, ...outsiders]}
          {...form.field('person')}
        />
      )}
      <RadioField label="Role" options={rolesToGive(team)} {...form.field('role')} />
    </Form>
  );
}

const Removal = (member: { team: string; id: string }) => (
  <ConfirmImpact
    impact={useApi('/teams/{team}/members/{id}/impact', member)}
    label="Remove"
    action={(keys) => api.delete('/teams/{team}/members/{id}', { ...member, ...keys })}
    success="Member removed"
  />
);

/** Only somebody who manages members is offered to revoke keys, and so may remove themselves. */
const Leaving = (member: { team: string; id: string }) => (
  <ConfirmImpact
    impact={useApi('/teams/{team}/members/{id}/impact', member)}
    label="Leave"
    action={(keys) =>
      keys.revokeIssuedKeys
        ? api.delete('/teams/{team}/members/{id}', { ...member, ...keys })
        : api.post('/teams/{team}/leave', { team: member.team })
    }
    success="You have left the team"
    onDone={() => navigate('/teams')}
  />
);

function Actions({ team, member }: { team: TeamDetail; member: Member }) {
  const isMe = member.id === useMe().id;
  const managed = mayManage(team, member.role);
  return (
    <>
      {managed && (
        <DialogButton label="Role" title={`Role of ${member.name}`}>
          <RoleForm team={team} member={member} />
        </DialogButton>
      )}
      {managed && !isMe && (
        <DialogButton wide variant="danger" label="Remove" title={`Remove ${member.name}?`}>
          <Removal team={team.slug} id={member.id} />
        </DialogButton>
      )}
      {isMe && !team.archived && (
        <DialogButton wide variant="danger" label="Leave" title={`Leave ${team.name}?`}>
          <Leaving team={team.slug} id={member.id} />
        </DialogButton>
      )}
    </>
  );
}

export function Members({ team }: { team: TeamDetail }) {
  const columns: Column<Member>[] = [
    {
      header: 'Person',
      cell: ({ name, email, status }) => (
        <RowTitle
          name={name}
          badge={status !== 'active' && <Badge tone="warn">{capitalised(status)}</Badge>}
          detail={<Text>{email ?? ''}</Text>}
        />
      ),
    },
    { header: 'Role', cell: ({ role }) => capitalised(role) },
    actionsColumn((member) => <Actions team={team} member={member} />),
  ];
  const adding = mayOnPlatform(useMe(), 'manage_platform') && may(team, 'manage_members') && (
    <DialogButton icon={Plus} label="Add member" title="Add a member">
      <RoleForm team={team} />
    </DialogButton>
  );
  return <TableCard title="Members" actions={adding} columns={columns} rows={team.members} />;
}
