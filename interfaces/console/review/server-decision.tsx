import { Check } from 'lucide-react';
import { navigate } from 'wouter/use-browser-location';
import { api, type GroupsPage, type Server } from '../api.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { useParams } from '../ui/filters.js';
import { capabilityCount } from '../ui/format.js';
import { Included, RejectForm } from './decision-dialog.js';
import { noticingMoves } from './use-decisions.js';

export function RejectServer({ server, onDone }: { server: Server; onDone?: () => void }) {
  async function reject(note: string) {
    await api.post('/servers/{slug}/reject', { slug: server.slug, body: { note } });
    return `Rejected ${server.name}`;
  }
  return (
    <DialogButton label="Reject server" title={`Reject ${server.name}?`} variant="danger">
      <RejectForm reject={reject} onDone={onDone}>
        None of its capabilities will be in the catalog. Its team can publish it again.
      </RejectForm>
    </DialogButton>
  );
}

/** A server that waits for review is decided as a whole, by the digest of what is on screen. */
export function ServerDecision({ server, review }: { server: Server; review: GroupsPage }) {
  const [{ then }] = useParams('then');
  const leave = () => navigate(then === 'start' ? '/start' : '/review');
  const { digest } = review;
  const approve = () =>
    noticingMoves(api.post('/servers/{slug}/approve', { slug: server.slug, body: { digest } }));
  return (
    <>
      <RejectServer server={server} onDone={leave} />
      <ConfirmButton
        label="Approve server"
        title={`Approve ${server.name}?`}
        wide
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
        <Included items={review.items} />
      </ConfirmButton>
    </>
  );
}
