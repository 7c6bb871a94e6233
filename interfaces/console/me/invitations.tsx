import { MailOpen } from 'lucide-react';
import { api, type Invitation } from '../api.js';
import { Status } from '../ui/badge.js';
import { ActionButton } from '../ui/button.js';
import { capitalised } from '../ui/format.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, TableCard, type Column } from '../ui/table.js';
import { Text, Time } from '../ui/text.js';
import { useMyInvitations } from './invitation-count.js';

const Answers = ({ id, team, status }: Invitation) => (
  <>
    <ActionButton
      action={() => api.post('/invitations/{id}/decline', { id })}
      success="Invitation declined"
    >
      Decline
    </ActionButton>
    {status === 'open' && (
      <ActionButton
        variant="primary"
        action={() => api.post('/invitations/{id}/accept', { id })}
        success={`You have joined ${team}`}
      >
        Accept
      </ActionButton>
    )}
  </>
);

const CLOSED = {
  lapsed: ['Lapsed', 'Its sender can no longer give that role. It must be sent again.'],
  team_archived: ['Team archived', 'It can be accepted once a platform admin restores the team.'],
};

function InvitationStatus({ status, expiresAt }: Invitation) {
  if (status === 'open') {
    return (
      <Status tone="good">
        Expires <Time at={expiresAt} />
      </Status>
    );
  }
  const [label, wayOut] = CLOSED[status];
  return (
    <>
      <Status tone="warn">{label}</Status>
      <div className="muted small">{wayOut}</div>
    </>
  );
}

/** What both the team and the person invited see of an invitation. */
export const INVITATION_COLUMNS: Column<Invitation>[] = [
  { header: 'Role', cell: ({ role }) => capitalised(role) },
  { header: 'Invited by', secondary: true, cell: ({ invitedBy }) => <Text>{invitedBy.name}</Text> },
  { header: 'Status', cell: (invitation) => <InvitationStatus {...invitation} /> },
];

const COLUMNS: Column<Invitation>[] = [
  { header: 'Team', cell: ({ teamName }) => <Text>{teamName}</Text> },
  ...INVITATION_COLUMNS,
  actionsColumn((invitation) => <Answers {...invitation} />),
];

export const MyInvitations = () => (
  <TableCard
    title="Invitations"
    description="Teams that have invited your email address."
    rows={useMyInvitations()}
    columns={COLUMNS}
    empty={<Empty icon={MailOpen} title="No open invitations" />}
  />
);
