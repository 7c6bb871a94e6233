import { RefreshCw } from 'lucide-react';
import { useMemo } from 'react';
import type { DiffPage } from '../../client/types.js';
import { useWholeList, type GroupsPage, type Server } from '../api.js';
import { Differences, tally } from '../diff/differences.js';
import { Button } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { DialogButton } from '../ui/dialog.js';
import { Notice } from '../ui/notice.js';
import { Loaded, type Loadable } from '../ui/states.js';

/** What the server has done since the revision under review. */
export function useMoves({ id, slug, revision, digest, status }: Server, review: GroupsPage) {
  const moved =
    revision > review.revision && (digest !== review.digest || status !== review.status);
  const diff = useWholeList(
    '/servers/{slug}/diff',
    { slug, from: review.revision, to: revision },
    { enabled: moved, fixed: id, keepPrevious: moved },
  );
  const keys = useMemo(() => new Set(diff.data?.items.map(keyOf)), [diff.data]);
  return { moved, diff, keys };
}

export function MovedOn({ diff, onLatest }: { diff: Loadable<DiffPage>; onLatest: () => void }) {
  const counted = diff.data && tally(diff.data);
  const latest = (
    <Button variant="primary" icon={RefreshCw} onClick={onLatest}>
      Review the latest
    </Button>
  );
  const actions = (
    <>
      <DialogButton wide label="Show what is new" title="New since you began">
        <Loaded query={diff}>{(page) => <Differences diff={page} />}</Loaded>
        <div className="row form-actions">{latest}</div>
      </DialogButton>
      {latest}
    </>
  );
  const title = `The server moved on during this review${counted ? `: ${counted}` : ''}`;
  return (
    <Notice tone="warn" title={title} actions={actions}>
      Below is what you began with. Nothing that you have not seen can be approved from here.
    </Notice>
  );
}
