import { useItems } from '../api.js';
import { Count } from '../ui/badge.js';

export const useMyInvitations = () => useItems('/invitations');

export const useOpenInvitationCount = () =>
  useMyInvitations().data?.filter(({ status }) => status === 'open').length;

export function InvitationCount() {
  const count = useOpenInvitationCount() ?? 0;
  return count > 0 && <Count value={count} tone="info" />;
}
