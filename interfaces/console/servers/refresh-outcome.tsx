import { failureLabel } from '../../../domain/health/failure.js';
import type { Refresh } from '../api.js';
import { number } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';
import { toast } from '../ui/toast.js';

export function refreshSummary(refresh: Refresh) {
  if (!refresh.ok) return failureLabel(refresh.error);
  const counts = (['listed', 'added', 'changed', 'gone'] as const).map(
    (what) => `${number(refresh[what])} ${what}`,
  );
  return counts.join(', ');
}

/** Tells the outcome in a toast, for a page that is left as soon as the server is saved. */
export const toastRefresh = (did: string, refresh: Refresh | undefined) =>
  refresh?.ok === false
    ? toast(`${did}, but it could not be read. ${refresh.error.message}`, 'warn')
    : toast(refresh ? `${did}: ${refreshSummary(refresh)}` : did, 'good');

export function RefreshOutcome({ refresh }: { refresh: Refresh }) {
  const remarks = refresh.ok
    ? [
        ...refresh.skips.map(({ kind, reason, count }) => `Skipped ${count} (${kind}): ${reason}`),
        ...refresh.warnings,
      ]
    : [refresh.error.message];
  const tone = refresh.ok ? (remarks.length > 0 ? 'warn' : 'good') : 'bad';
  return (
    <Notice tone={tone} title={`${refresh.ok ? 'Read' : 'Not read'}: ${refreshSummary(refresh)}`}>
      {remarks.length > 0 && <Text lines>{remarks.join('\n')}</Text>}
    </Notice>
  );
}
