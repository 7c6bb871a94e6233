import { Equal } from 'lucide-react';
import { useMemo } from 'react';
import { RELEASE_STANDINGS } from '../../client/release-words.js';
import {
  path,
  useWholeList,
  type Acceptance,
  type GroupsPage,
  type Release,
  type Server,
} from '../api.js';
import { SettingsEdits } from '../diff/differences.js';
import { ItemList } from '../review/item-list.js';
import { capabilitiesIn, progressOf, stateOf } from '../review/items.js';
import { KeysPanel } from '../review/rail.js';
import { decisionsOn } from '../review/use-decisions.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { Fingerprint } from '../ui/code.js';
import { capabilityCount, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts, PageHeader } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text, Time } from '../ui/text.js';
import { ReleaseActions } from './release-actions.js';
import { ReleaseBadge } from './release-parts.js';

const NOTHING_FRESH = new Set<string>();

const byline = (done: Acceptance | undefined) =>
  done && (
    <>
      <Text>{done.byName ?? done.by}</Text>, <Time at={done.at} />
    </>
  );

const moment = (at: string | undefined) => at && <Time at={at} />;

function Remarks({ server, release }: { server: Server; release: Release }) {
  const { status, rejection, approval, skips, warnings } = release;
  const unread = [
    ...skips.map(({ count, kind, reason }) => `Skipped ${plural(count, kind)}: ${reason}`),
    ...warnings,
  ];
  return (
    <>
      {rejection && (
        <Notice tone="bad" title="A reviewer rejected it">
          <Text lines>{rejection.note}</Text>
        </Notice>
      )}
      {status === 'pending' && server.status !== 'published' && (
        <Notice tone="warn" title="The server is not published">
          A release can be approved once it is.
        </Notice>
      )}
      {!!approval?.leftOut && (
        <Notice
          tone="warn"
          title={`Its approval left out ${plural(approval.leftOut, 'rejected change')}`}
        >
          What was left out is withheld when it is deployed.
        </Notice>
      )}
      {unread.length > 0 && (
        <Notice tone="warn">
          <Text lines>{unread.join('\n')}</Text>
        </Notice>
      )}
    </>
  );
}

/** A release is read on the same cards as pending changes, and decided as a whole. */
function Reviewed({
  server,
  review,
  release,
}: {
  server: Server;
  review: GroupsPage;
  release: Release;
}) {
  const { items, revision, gone = [] } = review;
  const decisions = useMemo(() => {
    const capabilities = capabilitiesIn(items).map((each) => ({
      ...each,
      standing: 'open' as const,
    }));
    return decisionsOn(server, revision, progressOf({ capabilities, accepted: {} }));
  }, [server, revision, items]);
  const { progress } = decisions;
  const crumbs = [
    { href: '/review', label: 'Review' },
    { href: path`/servers/${server.slug}/releases`, label: server.name },
  ];
  return (
    <>
      <PageHeader
        title={`Release ${release.label}`}
        crumbs={crumbs}
        badges={<ReleaseBadge status={release.status} />}
        actions={<ReleaseActions {...{ server, release, items, progress }} />}
      >
        {RELEASE_STANDINGS[release.status]}
      </PageHeader>
      <Remarks server={server} release={release} />
      <div className="columns review">
        <div className="stack changes">
          <SettingsEdits title="It may move" edits={review.settings} />
          {gone.length > 0 && (
            <Card title="No longer listed">
              <ul className="row plain-list">
                {gone.map((each) => (
                  <li key={keyOf(each)}>
                    <CapabilityName {...each} />
                  </li>
                ))}
              </ul>
            </Card>
          )}
          {items.length === 0 ? (
            <Empty card icon={Equal} title="It has no text that is not approved" />
          ) : (
            <ItemList
              items={items}
              stateOf={(item) => stateOf(item, progress)}
              filters={null}
              fresh={NOTHING_FRESH}
              mayDecide={false}
              decisions={decisions}
            />
          )}
        </div>
        <aside className="rail" aria-label="The release">
          <section>
            <h2>The release</h2>
            <Facts
              facts={{
                Lists: capabilityCount(release.listed),
                Submitted: byline(release.submitted),
                Approved: byline(release.approval),
                Rejected: byline(release.rejection),
                Deployed: moment(release.seenAt),
                Expires: moment(release.expiresAt),
                'Rollback until': moment(release.rollbackUntil),
              }}
            />
          </section>
          <section>
            <h2>Digest</h2>
            <Fingerprint value={release.digest} label="digest" />
          </section>
          <KeysPanel />
        </aside>
      </div>
    </>
  );
}

export function ReleaseReview({ server, id }: { server: Server; id: string }) {
  const groups = useWholeList('/servers/{slug}/releases/{id}/changes/groups', {
    slug: server.slug,
    id,
  });
  return (
    <Loaded query={groups}>
      {(review) =>
        review.release && <Reviewed server={server} review={review} release={review.release} />
      }
    </Loaded>
  );
}
