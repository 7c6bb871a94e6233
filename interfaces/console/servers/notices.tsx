import { FAILURE_LABELS } from '../../../domain/health/failure.js';
import { may, path, type Server } from '../api.js';
import { LinkButton } from '../ui/button.js';
import { dateTime, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';
import { Authorize } from './authorize.js';

export const FailingNotice = ({ server: { enabled, health } }: { server: Server }) =>
  enabled &&
  health?.error && (
    <Notice tone="bad" title={`Failing since ${dateTime(health.failingSince ?? health.at)}`}>
      {FAILURE_LABELS[health.error.code]}. <Text>{health.error.message}</Text>
    </Notice>
  );

export const LapseNotice = ({ server }: { server: Server }) =>
  server.readerLapse && (
    <Notice tone="warn" actions={may(server, 'edit_servers') && <Authorize server={server} />}>
      {server.readerLapse.message}
    </Notice>
  );

/** Whatever about a server needs somebody's attention. */
export function Notices({ server }: { server: Server }) {
  const { slug, status, enabled, pendingChanges, rejectionNote, reviewReason } = server;
  const review = <LinkButton href={path`/review/${slug}`}>Open the review</LinkButton>;
  return (
    <>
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
      <LapseNotice server={server} />
      <FailingNotice server={server} />
    </>
  );
}
