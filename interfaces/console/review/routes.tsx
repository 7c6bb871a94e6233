import { useMemo, useState } from 'react';
import { Route, Switch } from 'wouter';
import { useApi, useWholeList, type Server } from '../api.js';
import { ReleaseReview } from '../releases/release-review.js';
import { keyOf } from '../ui/capability.js';
import { useParams } from '../ui/filters.js';
import { Loaded, NotFound } from '../ui/states.js';
import { Inbox } from './inbox.js';
import { Review } from './review.js';
import './review.css';

/** The keys of the capabilities that changed between two revisions. Without `from`, none did. */
function useFresh({ id, slug }: Server, from: number | undefined, to: number) {
  const diff = useWholeList(
    '/servers/{slug}/diff',
    { slug, from: from ?? to, to },
    { enabled: from !== undefined, fixed: id },
  );
  return useMemo(() => new Set(diff.data?.items.map(keyOf)), [diff.data]);
}

/** Holds the review at one revision, so that nothing changes under the reviewer's eyes. */
function PinnedReview({ server }: { server: Server }) {
  const [{ at, newSince }, pin] = useState<{ at: number; newSince?: number }>({
    at: server.revision,
  });
  const fresh = useFresh(server, newSince, at);
  const groups = useWholeList(
    '/servers/{slug}/changes/groups',
    { slug: server.slug, at, accepted: 'true' },
    { fixed: server.id },
  );
  const progress = useApi('/servers/{slug}/changes/progress', { slug: server.slug, at });
  const onLatest = (moved: boolean) =>
    pin({ at: server.revision, newSince: moved ? at : newSince });
  // A review that shows nothing has nothing to hold still.
  const isEmpty = groups.data?.total === 0 && groups.data.status !== 'pending';
  if (isEmpty && server.revision > at) onLatest(false);
  return (
    <Loaded query={groups}>
      {(review) => (
        <Loaded query={progress}>
          {(standing) => <Review key={at} {...{ server, review, standing, fresh, onLatest }} />}
        </Loaded>
      )}
    </Loaded>
  );
}

function ServerReview({ slug }: { slug: string }) {
  const server = useApi('/servers/{slug}', { slug });
  const [{ release }] = useParams('release');
  return (
    <Loaded query={server}>
      {(now) =>
        release ? (
          <ReleaseReview key={release} server={now} id={release} />
        ) : (
          <PinnedReview key={now.id} server={now} />
        )
      }
    </Loaded>
  );
}

export default function ReviewRoutes() {
  return (
    <Switch>
      <Route path="/review" component={Inbox} />
      <Route path="/review/:slug">{({ slug }) => <ServerReview key={slug} slug={slug} />}</Route>
      <NotFound />
    </Switch>
  );
}
