import { useState } from 'react';
import { Route, Switch } from 'wouter';
import { useApi, useWholeList, type Server } from '../api.js';
import { Loaded, NotFound } from '../ui/states.js';
import { Inbox } from './inbox.js';
import { Review } from './review.js';
import './review.css';

/** Holds the review at one revision, so that nothing changes under the reviewer's eyes. */
function PinnedReview({ server }: { server: Server }) {
  const [{ at, fresh }, pin] = useState({
    at: server.revision,
    fresh: new Set() as ReadonlySet<string>,
  });
  const groups = useWholeList(
    '/servers/{slug}/changes/groups',
    { slug: server.slug, at },
    { fixed: server.id },
  );
  const progress = useApi('/servers/{slug}/changes/progress', { slug: server.slug, at });
  const onLatest = (moved: ReadonlySet<string>) => pin({ at: server.revision, fresh: moved });
  // A review that shows nothing has nothing to hold still.
  const isEmpty = groups.data?.total === 0 && groups.data.status !== 'pending';
  if (isEmpty && server.revision > at) onLatest(fresh);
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
  return <Loaded query={server}>{(now) => <PinnedReview key={now.id} server={now} />}</Loaded>;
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
