import { FAILURE_LABELS } from '../../../domain/health/failure.js';
import { may, path, type Refresh, type Server } from '../api.js';
import { LinkButton } from '../ui/button.js';
import { dateTime, number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';
import { toast } from '../ui/toast.js';
import { Authorize } from './authorize.js';
import { TroubleNotice } from './trouble.js';

/** The page on which the reader can mend the trouble or look into it, if they may. */
function WayOut({ server }: { server: Server }) {
  const { slug, team, trouble, readerLapse } = server;
  if (trouble?.code === 'team_archived') {
    return <LinkButton href={path`/teams/${team}`}>Open the team</LinkButton>;
  }
  if (!may(server, 'edit_servers')) return null;
  if (readerLapse && trouble?.code !== 'provider_unusable') return <Authorize server={server} />;
  if (trouble?.code === 'calls_failing' && may(server, 'read_calls')) {
    return <LinkButton href={path`/audit/calls?server=${slug}`}>See its calls</LinkButton>;
  }
  return <LinkButton href={path`/servers/${slug}/settings`}>Open its settings</LinkButton>;
}

export function ServerTrouble({ server }: { server: Server }) {
  const { trouble, health } = server;
  if (trouble === undefined) return null;
  const detail = trouble.code === 'checks_failing' && health?.error?.message;
  return (
    <TroubleNotice trouble={trouble} actions={<WayOut server={server} />}>
      {detail && <Text>{detail}</Text>}
    </TroubleNotice>
  );
}

export const OverdueNotice = ({ server: { checkOverdueSince } }: { server: Server }) =>
  checkOverdueSince && (
    <Notice tone="warn" title={`Check overdue since ${dateTime(checkOverdueSince)}`}>
      A change to this server can go unnoticed until it is checked again. If this lasts, tell
      whoever runs mcp-ledger.
    </Notice>
  );

/** Whatever about a server needs somebody's attention. */
export function Notices({ server }: { server: Server }) {
  const { slug, status, enabled, pendingChanges, rejectionNote, reviewReason } = server;
  const review = <LinkButton href={path`/review/${slug}`}>Open the review</LinkButton>;
  return (
    <>
      <ServerTrouble server={server} />
      {!enabled && (
        <Notice tone="neutral" title="Disabled">
          Nothing connects to it, and it is out of the catalog until it is turned on again.
        </Notice>
      )}
      {status === 'rejected' && (
        <Notice tone="bad" title="A reviewer rejected it">
          <Text lines>{rejectionNote ?? ''}</Text>
        </Notice>
      )}
      {status === 'pending' && (
        <Notice title="It waits for a platform admin’s review" actions={review}>
          {reviewReason && `It went back to review: ${reviewReason.replaceAll('_', ' ')}.`}
        </Notice>
      )}
      {pendingChanges > 0 && (
        <Notice tone="warn" title={`${plural(pendingChanges, 'change')} withheld`} actions={review}>
          What changed or is new stays out of the catalog until it is approved.
        </Notice>
      )}
      <OverdueNotice server={server} />
    </>
  );
}

export function refreshSummary(refresh: Refresh) {
  if (!refresh.ok) return FAILURE_LABELS[refresh.error.code];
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
