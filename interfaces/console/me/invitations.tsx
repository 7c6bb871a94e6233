import { MailOpen } from 'lucide-react';
import { api, path } from '../api/client.js';
import { useAction } from '../api/queries.js';
import type { Invitation } from '../api/types.js';
import { Button } from '../ui/button.js';
import { capitalised } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { Empty } from '../ui/states.js';
import { actionsColumn, LoadedTable, type Column } from '../ui/table.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { useMyInvitations } from './invitation-count.js';

function Answers({ id, team }: Invitation) {
  const accept = useAction(() => api.post(path`/invitations/${id}/accept`), {
    success: `You have joined ${team}`,
  });
  const decline = useAction(() => api.post(path`/invitations/${id}/decline`), {
    success: 'Invitation declined',
  });
  return (
    <>
      <Button compact busy={decline.isPending} onClick={() => decline.mutate()}>
        Decline
      </Button>
      <Button compact variant="primary" busy={accept.isPending} onClick={() => accept.mutate()}>
        Accept
      </Button>
    </>
  );
}

/** What both the team and the person invited see of an invitation. */
export const INVITATION_COLUMNS: Column<Invitation>[] = [
  { header: 'Role', cell: ({ role }) => capitalised(role) },
  { header: 'Invited by', secondary: true, cell: ({ invitedBy }) => <Text>{invitedBy.name}</Text> },
  { header: 'Expires', secondary: true, cell: ({ expiresAt }) => <Time at={expiresAt} /> },
];

const COLUMNS: Column<Invitation>[] = [
  { header: 'Team', cell: ({ teamName }) => <Text>{teamName}</Text> },
  ...INVITATION_COLUMNS,
  actionsColumn((invitation) => <Answers {...invitation} />),
];

export const MyInvitations = () => (
  <Card flush title="Invitations" description="Teams that have invited your email address.">
    <LoadedTable
      label="Invitations"
      query={useMyInvitations()}
      columns={COLUMNS}
      rowKey={({ id }) => id}
      empty={<Empty icon={MailOpen} title="No open invitations" />}
    />
  </Card>
);
