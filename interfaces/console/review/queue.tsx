import { useItems } from '../api.js';
import { Count } from '../ui/badge.js';

export const useQueue = () => useItems('/review-queue');

export function QueueCount() {
  const waiting = useQueue().data?.length;
  return !!waiting && <Count value={waiting} tone="warn" />;
}
