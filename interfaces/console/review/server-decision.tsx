import { Check } from 'lucide-react';
import { useState } from 'react';
import { navigate } from 'wouter/use-browser-location';
import { api, may, type GroupsPage, type Server } from '../api.js';
import { ReviewedAllowances } from '../servers/allowed.js';
import { Button } from '../ui/button.js';
import { ConfirmButton, Dialog } from '../ui/dialog.js';
import { useParams } from '../ui/filters.js';
import { capabilityCount } from '../ui/format.js';
import { Cautions, Covered, RejectForm } from './decision-dialog.js';
import { undecidedIn, type Progress } from './items.js';
import { Meanwhile } from './meanwhile.js';
import { noticingMoves } from './use-decisions.js';
import { LeftOut } from './verdicts.js';

interface RejectServerProps {
  readonly server: Server;
  /** The status in which the button is offered. An open dialog stays in any, with its note. */
  readonly when: Server['status'];
  readonly onDone?: () => void;
}

export function RejectServer({ server, when, onDone }: RejectServerProps) {
  const [open, setOpen] = useState(false);
  async function reject(note: string) {
    await noticingMoves(api.post('/servers/{slug}/reject', { slug: server.slug, body: { note } }));
    return `Rejected ${server.name}`;
  }
  return (
    <>
      {server.status === when && may(server, 'review_servers') && (
        <Button variant="danger" aria-haspopup="dialog" onClick={() => setOpen(true)}>
          Reject server
        </Button>
      )}
      {open && (
        <Dialog title={`Reject ${server.name}?`} onClose={() => setOpen(false)}>
          <RejectForm
            reject={reject}
            onDone={onDone}
            blocking={{ server }}
            details={<Meanwhile server={server} />}
          >
            None of its capabilities will be in the catalog. Its team can publish it again.
          </RejectForm>
        </Dialog>
      )}
    </>
  );
}

interface ServerDecisionProps {
  readonly server: Server;
  readonly review: GroupsPage;
  readonly progress: Progress;
}

/** A server that waits for review is decided as a whole, by the digest of what is on screen. */
export function ServerDecision({ server, review, progress }: ServerDecisionProps) {
  const [{ then }] = useParams('then');
  const leave = () => navigate(then === 'start' ? '/start' : '/review');
  const { digest } = review;
  const items = review.items.filter((item) => undecidedIn([item], progress).length > 0);
  const approve = () =>
    noticingMoves(api.post('/servers/{slug}/approve', { slug: server.slug, body: { digest } }));
  return (
    <>
      <RejectServer server={server} when="pending" onDone={leave} />
      {server.status === 'pending' && may(server, 'review_servers') && (
        <ConfirmButton
          label="Approve server"
          title={`Approve ${server.name}?`}
          variant="primary"
          icon={Check}
          disabled={server.digest !== digest || !server.enabled || !server.readAt}
          action={approve}
          success={`Published ${server.name}`}
          onDone={leave}
        >
          <p>
            This publishes it with {capabilityCount(server.listed - server.rejectedChanges)},
            exactly as shown here. Any later change to one needs approval again.
          </p>
          <ReviewedAllowances server={server} />
          <LeftOut items={review.items} progress={progress} />
          <Cautions items={items} />
          <Covered items={items} capabilities={undecidedIn(items, progress)} />
        </ConfirmButton>
      )}
    </>
  );
}
