import { useItems } from '../api.js';
import { Count } from '../ui/badge.js';

export const useMyInvitations = () => useItems('/invitations');

export function InvitationCount() {
  const count = useMyInvitations().data?.length ?? 0;
  return count > 0 && <Count value={count} tone="info" />;
}
