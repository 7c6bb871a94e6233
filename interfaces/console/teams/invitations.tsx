import { Mail, MailOpen } from 'lucide-react';
import { api, may, usePages, type Invitation, type Team } from '../api.js';
import { INVITATION_COLUMNS } from '../me/invitations.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { RadioField, TextField } from '../ui/fields.js';
import { Form, useForm } from '../ui/form.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { mayManage, rolesToGive, type Role } from './choices.js';

function InviteForm({ team }: { team: Team }) {
  const form = useForm({
    initial: { email: '', role: 'member' as Role },
    submit: (invitation) =>
      api.post('/teams/{team}/invitations', { team: team.slug, body: invitation }),
    blame: { already_member: 'email' },
    success: 'Invited',
  });
  return (
    <Form form={form} submitLabel="Invite">
      <TextField
        label="Email address"
        inputMode="email"
        hint="No mail is sent, so tell them. They find it under My keys when they sign in."
        {...form.field('email')}
      />
      <RadioField label="Role" options={rolesToGive(team)} {...form.field('role')} />
    </Form>
  );
}

export function TeamInvitations({ team }: { team: Team }) {
  const columns: Column<Invitation>[] = [
    { header: 'Address', cell: ({ email }) => <Text>{email}</Text> },
    ...INVITATION_COLUMNS,
    actionsColumn(
      ({ id, email, role }) =>
        mayManage(team, role) && (
          <ConfirmButton
            variant="danger"
            label="Revoke"
            title={`Revoke the invitation to ${email}?`}
            action={() => api.delete('/teams/{team}/invitations/{id}', { team: team.slug, id })}
            success="Invitation revoked"
          >
            It can no longer be accepted.
          </ConfirmButton>
        ),
    ),
  ];
  const inviting = may(team, 'manage_members') && (
    <DialogButton icon={Mail} label="Invite" title={`Invite to ${team.name}`}>
      <InviteForm team={team} />
    </DialogButton>
  );
  return (
    <TableCard
      title="Invitations"
      actions={inviting}
      rows={usePages('/teams/{team}/invitations', { team: team.slug })}
      columns={columns}
      empty={<Empty icon={MailOpen} title="No open invitations" />}
    />
  );
}
