import { CircleCheck, History, RefreshCw } from 'lucide-react';
import { useMemo } from 'react';
import { reasonInWords } from '../../../domain/server/allowance-words.js';
import type { DiffPage } from '../../client/types.js';
import {
  may,
  path,
  useWholeList,
  type GroupsPage,
  type ReviewProgress,
  type Server,
} from '../api.js';
import { Differences, SettingsEdits, tally } from '../diff/differences.js';
import { RISKS } from '../diff/edit-view.js';
import { FromRelease, WaitingReleases } from '../releases/notices.js';
import { ReviewedAllowances } from '../servers/allowed.js';
import { ServerBadge } from '../servers/badges.js';
import { ConnectionFacts } from '../servers/connection-facts.js';
import { Badge } from '../ui/badge.js';
import { Button, LinkButton } from '../ui/button.js';
import { DialogButton } from '../ui/dialog.js';
import { Segmented, useParams } from '../ui/filters.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, PageHeader } from '../ui/page.js';
import { Empty, Loaded, type Loadable } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ItemList } from './item-list.js';
import { itemOfChange, progressOf, stateOf, type Item } from './items.js';
import { Meanwhile } from './meanwhile.js';
import { Obstacles } from './obstacles.js';
import { ImpactPanel, KeysPanel, ProgressPanel, type Tally } from './rail.js';
import { ServerDecision } from './server-decision.js';
import { DecisionsContext, decisionsOn, useChanges } from './use-decisions.js';

/** What the server has done since the revision under review. */
function useMoves({ id, slug, revision, digest }: Server, review: GroupsPage) {
  const moved = revision > review.revision && digest !== review.digest;
  const diff = useWholeList(
    '/servers/{slug}/diff',
    { slug, from: review.revision, to: revision },
    { enabled: moved, fixed: id, keepPrevious: moved },
  );
  return { moved, diff };
}

function MovedOn({ diff, onLatest }: { diff: Loadable<DiffPage>; onLatest: () => void }) {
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

const VIEWS = { '': 'By edit', capability: 'By capability' };

interface ReviewProps {
  /** The server as it is now. */
  readonly server: Server;
  /** What was pending when the reviewer began. */
  readonly review: GroupsPage;
  /** What has become of that since. */
  readonly standing: ReviewProgress;
  readonly fresh: ReadonlySet<string>;
  /** If the server has `moved` on, what it changed becomes `fresh`. */
  readonly onLatest: (moved: boolean) => void;
}

/** The items of the view and the risk that the address names, with the controls that choose. */
function useView(server: Server, review: GroupsPage) {
  const [{ by, risk }, { bind }] = useParams('by', 'risk');
  const byCapability = by === 'capability';
  const changes = useChanges(server, review.revision, byCapability);
  const all = useMemo<readonly Item[] | undefined>(
    () => (byCapability ? changes.data?.items.map(itemOfChange) : review.items),
    [byCapability, changes.data, review],
  );
  const data = useMemo(() => all?.filter((item) => [item.risk, ''].includes(risk)), [all, risk]);
  const risks = Object.entries(RISKS).map(([value, { label }]) => ({
    value,
    label,
    count: all?.filter((item) => item.risk === value).length,
  }));
  const filters = (
    <>
      <Segmented
        label="Risk"
        {...bind('risk')}
        options={[{ value: '', label: 'All', count: all?.length }, ...risks]}
      />
      <div className="push">
        <Segmented label="View" {...bind('by')} options={VIEWS} />
      </div>
    </>
  );
  return { query: { data, error: changes.error, refetch: changes.refetch }, filters };
}

const toInbox = <LinkButton href="/review">Back to the inbox</LinkButton>;

function summary(server: Server, { status, total, byTeam }: GroupsPage, tally: Tally) {
  if (server.status !== status) return 'This is the review as it was when you began.';
  const rejected = tally.rejected > 0 ? ` Rejected: ${number(tally.rejected)}.` : '';
  const left = capabilityCount(tally.total - tally.approved);
  if (status !== 'pending') {
    const changes = tally.approved === 0 ? `, in ${plural(total, 'distinct change')}` : '';
    return `${left} withheld from ${byTeam ? 'the team’s gateways' : 'the catalog'}${changes}.${rejected}`;
  }
  if (!server.readAt) return 'Asks to be published.';
  return total > 0
    ? `Asks to be published, with ${left} to read.${rejected}`
    : 'Asks to be published. It lists nothing that was not approved before.';
}

export function Review({ server, review, standing, fresh, onLatest }: ReviewProps) {
  const progress = useMemo(() => progressOf(standing), [standing]);
  const decisions = useMemo(
    () => decisionsOn(server, review.revision, progress),
    [server, review, progress],
  );
  const moves = useMoves(server, review);
  const view = useView(server, review);
  const tally = {
    approved: progress.approved.size,
    rejected: progress.rejected.size,
    accepted: Object.keys(progress.accepted).length,
    total: standing.capabilities.length,
  };
  const isWhole = review.status === 'pending';
  const isCurrent = server.status === review.status;
  const mayOverride = isCurrent && may(server, review.byTeam ? 'approve_own' : 'approve_changes');
  const mayDecide = !isWhole && mayOverride;
  const isEmpty = !isWhole && tally.total === 0;
  const isFinished = !isWhole && !isEmpty && tally.approved + tally.rejected === tally.total;
  const toLatest = !moves.moved && (
    <Button onClick={() => onLatest(false)}>
      {isCurrent ? 'Show what is left' : 'Review the latest'}
    </Button>
  );
  const actions = (
    <>
      <LinkButton href={path`/servers/${server.slug}/history`} icon={History}>
        History
      </LinkButton>
      {isWhole && <ServerDecision {...{ server, review, progress }} />}
    </>
  );
  const badges = (
    <>
      <ServerBadge status={server.status} />
      {!server.enabled && <Badge>Disabled</Badge>}
    </>
  );
  return (
    <DecisionsContext value={mayOverride ? decisions : undefined}>
      <PageHeader
        title={server.name}
        crumbs={[{ href: '/review', label: 'Review' }]}
        badges={badges}
        actions={actions}
      >
        {!isEmpty && summary(server, review, tally)}
      </PageHeader>
      {review.earlierRejection && (
        <Notice tone="warn" title="A reviewer rejected it earlier">
          <Text lines>{review.earlierRejection}</Text>
        </Notice>
      )}
      <WaitingReleases server={server} />
      {moves.moved && <MovedOn diff={moves.diff} onLatest={() => onLatest(true)} />}
      <Meanwhile server={server} since={review.revision} actions={toLatest} />
      {isFinished && (
        <Notice tone="good" title="Everything here is decided" actions={toInbox}>
          {number(tally.approved)} approved and {number(tally.rejected)} rejected.
        </Notice>
      )}
      {!isEmpty && <Obstacles server={server} obstacle={standing.obstacle} />}
      {isEmpty ? (
        <Empty
          card
          icon={CircleCheck}
          tone="good"
          title={
            server.waitingReleases.length > 0
              ? 'Nothing that is deployed waits for review'
              : 'Nothing waits for review'
          }
          actions={toInbox}
        />
      ) : (
        <div className="columns review">
          <div className="stack changes">
            {isWhole && (
              <Card
                title="The server"
                description={
                  server.reviewReason &&
                  `It went back to review: ${reasonInWords(server.reviewReason)}.`
                }
              >
                <ConnectionFacts server={server} />
                <ReviewedAllowances server={server} />
              </Card>
            )}
            <SettingsEdits
              title="Settings, since the server was approved"
              edits={review.settings}
            />
            <FromRelease server={server} review={review} />
            {tally.total > 0 && (
              <Loaded query={view.query}>
                {(items) => (
                  <ItemList
                    items={items}
                    stateOf={(item) => stateOf(item, progress)}
                    filters={view.filters}
                    {...{ fresh, mayDecide, decisions }}
                  />
                )}
              </Loaded>
            )}
          </div>
          <aside className="rail" aria-label="Progress and impact">
            {!isWhole && <ProgressPanel {...tally} server={server} since={review.revision} />}
            <ImpactPanel slug={server.slug} />
            <KeysPanel mayDecide={mayDecide} mayReject={mayDecide && !review.byTeam} />
          </aside>
        </div>
      )}
    </DecisionsContext>
  );
}
