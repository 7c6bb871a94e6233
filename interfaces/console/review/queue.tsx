import { useItems } from '../api.js';
import { Count } from '../ui/badge.js';

const WATCH_MS = 30_000;

export const useQueue = () => useItems('/review-queue', {}, { everyMs: WATCH_MS });

export function QueueCount() {
  const waiting = useQueue().data?.length;
  return !!waiting && <Count value={waiting} tone="warn" />;
}
