import { Check } from 'lucide-react';
import { isOpen } from '../../../domain/release/release.js';
import { api, may, type Release, type Server } from '../api.js';
import { Cautions, Covered, RejectForm } from '../review/decision-dialog.js';
import { undecidedIn, type Item, type Progress } from '../review/items.js';
import { noticingMoves } from '../review/use-decisions.js';
import { LeftOut } from '../review/verdicts.js';
import { ConfirmButton, DialogButton } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';

interface ActionsProps {
  readonly server: Server;
  readonly release: Release;
  readonly items: readonly Item[];
  readonly progress: Progress;
}

const ROUTE = '/servers/{slug}/releases/{id}';

function Approve({ server, release, items, progress }: ActionsProps) {
  const { id, label, digest, rejection, url } = release;
  const body = { digest, overrides: rejection?.id };
  return (
    <ConfirmButton
      // A rejection closes the dialog, so that it never overrides one that it did not show.
      key={rejection?.id}
      label={rejection ? 'Override and approve' : 'Approve release'}
      title={`Approve the release ${label}?`}
      variant={rejection ? 'danger' : 'primary'}
      icon={Check}
      disabled={server.status !== 'published'}
      action={() => noticingMoves(api.post(`${ROUTE}/approve`, { slug: server.slug, id, body }))}
      success={`Approved the release ${label}`}
    >
      <p>Each definition is served as soon as the server lists it, exactly as shown here.</p>
      {url && (
        <p>
          The server may move to <Text mono>{url}</Text> without another review.
        </p>
      )}
      {rejection && (
        <Notice tone="bad" title="This overrides a rejection">
          <Text lines>{rejection.note}</Text>
        </Notice>
      )}
      <LeftOut items={items} progress={progress} />
      <Cautions items={items} />
      <Covered items={items} capabilities={undecidedIn(items, progress)} />
    </ConfirmButton>
  );
}

export function ReleaseActions(props: ActionsProps) {
  const { server, release } = props;
  const { id, label, status } = release;
  const named = { slug: server.slug, id };
  const decides = may(server, 'approve_changes');
  async function reject(note: string) {
    await noticingMoves(api.post(`${ROUTE}/reject`, { ...named, body: { note } }));
    return `Rejected the release ${label}`;
  }
  return (
    <>
      {isOpen(release) && may(server, 'edit_servers') && (
        <ConfirmButton
          label="Withdraw"
          title={`Withdraw the release ${label}?`}
          action={() => api.post(`${ROUTE}/withdraw`, named)}
          success="Release withdrawn"
        >
          It approves nothing further. What is deployed of it stays served.
        </ConfirmButton>
      )}
      {release.rollbackUntil && may(server, 'finish_releases') && (
        <ConfirmButton
          label="Finish"
          title={`Finish the release ${label}?`}
          action={() => api.post(`${ROUTE}/finish`, named)}
          success="Release finished"
        >
          What the server lists now stays approved. Any other text, the earlier one included, then
          needs a review.
        </ConfirmButton>
      )}
      {isOpen(release) && decides && (
        <DialogButton
          variant="danger"
          label="Reject release"
          title={`Reject the release ${label}?`}
        >
          <RejectForm reject={reject} blocking={{ server }}>
            It approves nothing further. What is deployed of it stays served.
          </RejectForm>
        </DialogButton>
      )}
      {(status === 'pending' || status === 'rejected') && decides && <Approve {...props} />}
    </>
  );
}
