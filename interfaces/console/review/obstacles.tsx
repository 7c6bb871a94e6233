import { path, type ReviewProgress, type Server } from '../api.js';
import { LinkButton } from '../ui/button.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';

const anyOf = new Intl.ListFormat('en-GB', { type: 'disjunction' });

type Obstacle = NonNullable<ReviewProgress['obstacle']>;

function NotYours({ server, obstacle }: { server: Server; obstacle: Obstacle }) {
  const { message, reviewers } = obstacle;
  if (server.trouble?.code === 'team_archived') {
    const toTeam = <LinkButton href={path`/teams/${server.team}`}>Open the team</LinkButton>;
    return (
      <Notice tone="warn" title="Its team is archived" actions={toTeam}>
        Nothing of it is served, and nobody can decide this until a platform admin restores the
        team.
      </Notice>
    );
  }
  const whoCan = reviewers.length > 0 ? `${anyOf.format(reviewers)} can.` : '';
  return (
    <Notice
      tone={server.noReviewer ? 'warn' : 'neutral'}
      title="You can read this review, but not decide it"
    >
      <Text>{server.noReviewer ?? `${message} ${whoCan}`}</Text>
    </Notice>
  );
}

/** Whatever keeps a review from being decided, or from having its effect. */
export function Obstacles({ server, obstacle }: { server: Server; obstacle?: Obstacle }) {
  const isWhole = server.status === 'pending';
  const toServer = <LinkButton href={path`/servers/${server.slug}`}>Open the server</LinkButton>;
  return (
    <>
      {!server.enabled && (
        <Notice tone="warn" title="The server is disabled" actions={toServer}>
          {isWhole
            ? 'It cannot be approved until its team turns it on again.'
            : 'Nothing of it is served. What is approved here is served once its team turns it on again.'}
        </Notice>
      )}
      {!server.readAt && (
        <Notice tone="warn" title="It has not been read at its new URL" actions={toServer}>
          What it lists there is not known{isWhole && ', so it cannot be approved yet'}.{' '}
          <Text>{server.health?.error?.message ?? ''}</Text>
        </Notice>
      )}
      {obstacle && <NotYours server={server} obstacle={obstacle} />}
    </>
  );
}
