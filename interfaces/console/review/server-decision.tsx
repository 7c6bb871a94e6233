import { Check } from 'lucide-react';
import { useLocation } from 'wouter';
import { api, path } from '../api/client.js';
import type { Server } from '../api/types.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { useParams } from '../ui/params.js';
import type { GroupsPage } from './items.js';
import { RejectForm } from './reject-form.js';
import { noticingMoves } from './use-decisions.js';

export function RejectServer({ server, onDone }: { server: Server; onDone?: () => void }) {
  async function reject(note: string) {
    await api.post(path`/servers/${server.slug}/reject`, { note });
    return `Rejected ${server.name}`;
  }
  return (
    <DialogButton label="Reject server" title={`Reject ${server.name}?`} variant="danger">
      {(close) => (
        <RejectForm reject={reject} onDone={onDone ?? close} onCancel={close}>
          None of its capabilities will be in the catalog. Its team can publish it again.
        </RejectForm>
      )}
    </DialogButton>
  );
}

/** A server that waits for review is decided as a whole, by the digest of what is on screen. */
export function ServerDecision({ server, review }: { server: Server; review: GroupsPage }) {
  const [, navigate] = useLocation();
  const [{ then }] = useParams('then');
  const leave = () => navigate(then === 'start' ? '/start' : '/review');
  const { digest, risks } = review;
  const approve = () => noticingMoves(api.post(path`/servers/${server.slug}/approve`, { digest }));
  return (
    <>
      <RejectServer server={server} onDone={leave} />
      <ConfirmButton
        label="Approve server"
        title={`Approve ${server.name}?`}
        variant="primary"
        icon={Check}
        disabled={server.digest !== digest}
        action={approve}
        success={`Published ${server.name}`}
        onDone={leave}
      >
        <p>
          This publishes it with {capabilityCount(server.listed)}, exactly as shown here. Any later
          change to one needs approval again.
        </p>
        {risks.high > 0 && (
          <Notice tone="warn" title={`It includes ${plural(risks.high, 'high-risk change')}`} />
        )}
      </ConfirmButton>
    </>
  );
}
