import { CircleCheck, History, RefreshCw } from 'lucide-react';
import { useMemo } from 'react';
import type { DiffPage } from '../../client/types.js';
import { may, path, useWholeList, type GroupsPage, type Server } from '../api.js';
import { Differences, SettingsEdits, tally } from '../diff/differences.js';
import { RISKS } from '../diff/edit-view.js';
import { ServerBadge } from '../servers/badges.js';
import { ConnectionFacts } from '../servers/connection-facts.js';
import { Button, LinkButton } from '../ui/button.js';
import { keyOf } from '../ui/capability.js';
import { DialogButton } from '../ui/dialog.js';
import { Segmented, useParams } from '../ui/filters.js';
import { capabilityCount, number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, PageHeader } from '../ui/page.js';
import { Empty, Loaded, type Loadable } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { ItemList } from './item-list.js';
import { itemOfChange, noteOn, stateOf, waitingIn, type Item, type Progress } from './items.js';
import { ImpactPanel, KeysPanel, ProgressPanel, type Tally } from './rail.js';
import { ServerDecision } from './server-decision.js';
import { useDecisions } from './use-decisions.js';

/** What the server has done since the revision under review. */
function useMoves({ id, slug, revision, digest, status }: Server, review: GroupsPage) {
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
  readonly fresh: ReadonlySet<string>;
  readonly onLatest: (fresh: ReadonlySet<string>) => void;
}

function tallyOf(groups: readonly Item[], progress: Progress): Tally {
  const waiting = waitingIn(groups, progress);
  const approved = progress.approved.size;
  const rejected = waiting.filter((each) => noteOn(each, progress) !== undefined).length;
  return { approved, rejected, total: approved + waiting.length };
}

/** The items of the view and the risk that the address names, with the controls that choose. */
function useView({ id, slug }: Server, review: GroupsPage) {
  const [{ by, risk }, { bind }] = useParams('by', 'risk');
  const byCapability = by === 'capability';
  const changes = useWholeList(
    '/servers/{slug}/changes',
    { slug, at: review.revision },
    { enabled: byCapability, fixed: id },
  );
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

function summary({ status, total }: GroupsPage, tally: Tally) {
  const capabilities = capabilityCount(tally.total);
  if (status !== 'pending') {
    return `${capabilities} withheld from the catalog, in ${plural(total, 'distinct change')}.`;
  }
  return total > 0
    ? `Asks to be published, with ${capabilities} to read.`
    : 'Asks to be published. It lists nothing that was not approved before.';
}

export function Review({ server, review, fresh, onLatest }: ReviewProps) {
  const decisions = useDecisions(server.slug, review.revision, review.items);
  const { progress } = decisions;
  const moves = useMoves(server, review);
  const view = useView(server, review);
  const tally = useMemo(() => tallyOf(review.items, progress), [review, progress]);
  const isWhole = review.status === 'pending';
  const mayDecide = !isWhole && server.status === 'published' && may(server, 'approve_changes');
  const isEmpty = !isWhole && tally.total === 0;
  const isFinished = !isWhole && !isEmpty && tally.approved + tally.rejected === tally.total;
  const byOthers = tally.total - tally.approved - server.pendingChanges;
  const actions = (
    <>
      <LinkButton href={path`/servers/${server.slug}/history`} icon={History}>
        History
      </LinkButton>
      {isWhole && server.status === 'pending' && may(server, 'review_servers') && (
        <ServerDecision server={server} review={review} />
      )}
    </>
  );
  return (
    <>
      <PageHeader
        title={server.name}
        crumbs={[{ href: '/review', label: 'Review' }]}
        badges={<ServerBadge status={server.status} />}
        actions={actions}
      >
        {!isEmpty && summary(review, tally)}
      </PageHeader>
      {review.earlierRejection && (
        <Notice tone="warn" title="A reviewer rejected it earlier">
          <Text lines>{review.earlierRejection}</Text>
        </Notice>
      )}
      {moves.moved && <MovedOn diff={moves.diff} onLatest={() => onLatest(moves.keys)} />}
      {!moves.moved && !isWhole && byOthers > 0 && (
        <Notice actions={<Button onClick={() => onLatest(fresh)}>Show what is left</Button>}>
          Somebody else has meanwhile approved {number(byOthers)} of these.
        </Notice>
      )}
      {isFinished && (
        <Notice tone="good" title="Everything here is decided" actions={toInbox}>
          {number(tally.approved)} approved and {number(tally.rejected)} rejected.
        </Notice>
      )}
      {!isEmpty && !may(server, isWhole ? 'review_servers' : 'approve_changes') && (
        <Notice tone={server.noReviewer ? 'warn' : 'neutral'}>
          {server.noReviewer ?? 'You can read this review. Deciding it is for somebody else.'}
        </Notice>
      )}
      {isEmpty ? (
        <Empty
          card
          icon={CircleCheck}
          tone="good"
          title="Nothing waits for review"
          actions={toInbox}
        />
      ) : (
        <div className="columns review">
          <div className="stack changes">
            {isWhole && (
              <Card title="The server">
                <ConnectionFacts server={server} />
              </Card>
            )}
            <SettingsEdits
              title="Settings, since the server was approved"
              edits={review.settings}
            />
            {tally.total > 0 && (
              <Loaded query={view.query}>
                {(items) => (
                  <ItemList
                    items={items}
                    stateOf={(item) => stateOf(item, progress, moves.keys)}
                    filters={view.filters}
                    {...{ fresh, mayDecide, decisions }}
                  />
                )}
              </Loaded>
            )}
          </div>
          <aside className="rail" aria-label="Progress and impact">
            {!isWhole && <ProgressPanel {...tally} />}
            <ImpactPanel slug={server.slug} />
            <KeysPanel mayDecide={mayDecide} />
          </aside>
        </div>
      )}
    </>
  );
}
