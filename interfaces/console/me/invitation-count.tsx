import { useItems } from '../api/queries.js';
import type { Invitation } from '../api/types.js';
import { Count } from '../ui/badge.js';

export const useMyInvitations = () => useItems<Invitation>('/invitations');

export function InvitationCount() {
  const count = useMyInvitations().data?.length ?? 0;
  return count > 0 && <Count value={count} tone="info" />;
}
