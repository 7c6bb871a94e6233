import { reasonInWords } from '../../../domain/server/allowance-words.js';
import { may, path, useApi, useItems, type Server } from '../api.js';
import { WaitingReleases } from '../releases/notices.js';
import { Rejections } from '../review/verdicts.js';
import { LinkButton } from '../ui/button.js';
import { dateTime, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';
import { Authorize } from './authorize.js';
import { standingOf } from './badges.js';
import { BlocksNotice } from './blocks.js';
import { RedirectOffer } from './offered-edit.js';
import { SetUpSignIn } from './settings.js';
import { TroubleNotice } from './trouble.js';

/** What the person can do about a server's trouble, if anything. */
export function WayOut({ server }: { server: Server }) {
  const { slug, team, trouble, readerLapse } = server;
  if (trouble?.code === 'team_archived') {
    const settings = path`/teams/${team}/settings`;
    return may(server, 'manage_team') && <LinkButton href={settings}>Restore the team…</LinkButton>;
  }
  if (!trouble || !may(server, 'edit_servers')) return null;
  if (trouble.code === 'sign_in_required') return <SetUpSignIn server={server} />;
  if (readerLapse && trouble.code !== 'provider_unusable') return <Authorize server={server} />;
  if (trouble.code === 'calls_failing' && may(server, 'read_calls')) {
    return <LinkButton href={path`/audit/calls?server=${slug}`}>See its calls</LinkButton>;
  }
  return <LinkButton href={path`/servers/${slug}/settings`}>Open its settings</LinkButton>;
}

export function ServerTrouble({ server }: { server: Server }) {
  const { trouble, health } = server;
  const redirect = <RedirectOffer server={server} />;
  if (trouble === undefined) return redirect;
  const detail = trouble.code === 'checks_failing' && health?.error?.message;
  return (
    <>
      <TroubleNotice trouble={trouble} actions={<WayOut server={server} />}>
        {detail && <Text>{detail}</Text>}
      </TroubleNotice>
      {redirect}
    </>
  );
}

export const OverdueNotice = ({ server: { checkOverdueSince } }: { server: Server }) =>
  checkOverdueSince && (
    <Notice tone="warn" title={`Check overdue since ${dateTime(checkOverdueSince)}`}>
      A change to this server can go unnoticed until it is checked again. If this lasts, tell
      whoever runs mcp-ledger.
    </Notice>
  );

/** By default no review stands between a server and its own team's gateways, which is easily overlooked. */
function OwnGateways({ server, serve }: { server: Server; serve: string }) {
  const { enabled, trouble, blocks, ownServers, status } = server;
  if (!enabled || trouble?.code === 'team_archived' || blocks.some(({ capability }) => !capability))
    return null;
  const ifHeld = status === 'rejected' ? 'none of it' : 'only what is approved';
  const served = ownServers === 'approved' ? ifHeld : serve;
  return (
    <div>
      The team’s own gateways serve {served}
      {blocks.length > 0 && ', but nothing that is blocked'}.
    </div>
  );
}

function TeamReview({ server: { slug } }: { server: Server }) {
  const waiting = useApi('/servers/{slug}/changes', { slug, limit: 1, undecided: 'true' }).data
    ?.total;
  return (
    !!waiting && (
      <Notice
        tone="warn"
        title={`${plural(waiting, 'change')} withheld from the team’s gateways`}
        actions={<LinkButton href={path`/review/${slug}`}>Open the review</LinkButton>}
      >
        They serve only what an admin of the team has approved. That counts for no other gateway.
      </Notice>
    )
  );
}

function RejectedChanges({ server }: { server: Server }) {
  const { slug, rejectedChanges } = server;
  const listed = useItems('/servers/{slug}/capabilities', { slug }).data ?? [];
  const rejected = listed.filter((each) => standingOf(each) === 'rejected');
  return (
    <Notice tone="bad" title={`A reviewer rejected ${plural(rejectedChanges, 'change')}`}>
      <Rejections of={rejected} named />
      What is rejected stays out of the catalog. Change it, or bring back the approved text.
      <OwnGateways server={server} serve="it all the same" />
    </Notice>
  );
}

/** Whatever about a server needs somebody's attention. */
export function Notices({ server }: { server: Server }) {
  const { slug, status, enabled, undecidedChanges, rejectionNote, reviewReason } = server;
  const review = <LinkButton href={path`/review/${slug}`}>Open the review</LinkButton>;
  return (
    <>
      <BlocksNotice server={server} />
      <ServerTrouble server={server} />
      <WaitingReleases server={server} />
      {server.reviewedByTeam && <TeamReview server={server} />}
      {!enabled && (
        <Notice tone="neutral" title="Disabled">
          Nothing connects to it, and it is out of the catalog until it is turned on again.
        </Notice>
      )}
      {status === 'rejected' && (
        <Notice tone="bad" title="A reviewer rejected it">
          <Text lines>{rejectionNote ?? ''}</Text>
          <OwnGateways server={server} serve="it all the same" />
        </Notice>
      )}
      {status === 'pending' && (
        <Notice title="It waits for a platform admin’s review" actions={review}>
          {reviewReason && `It went back to review: ${reasonInWords(reviewReason)}.`}
          <OwnGateways
            server={server}
            serve={reviewReason === 'url_changed' ? 'it now, at the new URL' : 'it now'}
          />
        </Notice>
      )}
      {server.rejectedChanges > 0 && <RejectedChanges server={server} />}
      {undecidedChanges > 0 && (
        <Notice
          tone="warn"
          title={`${plural(undecidedChanges, 'change')} withheld from the catalog`}
          actions={review}
        >
          What changed or is new stays out of the catalog until it is approved.
          <OwnGateways server={server} serve="it now, without review" />
        </Notice>
      )}
      <OverdueNotice server={server} />
    </>
  );
}
