import { api, may, type Server } from '../api.js';
import { RejectServer } from '../review/server-decision.js';
import { ConfirmButton } from '../ui/dialog.js';
import { capabilityCount } from '../ui/format.js';

/** The moves between private and published that the caller may make. */
export function PublishingActions({ server }: { server: Server }) {
  const { slug, name, status, digest, listed, enabled, readAt } = server;
  const publishes = may(server, 'publish_servers');
  const isOut = status === 'published' || status === 'pending';
  const bySelf = server.publishingPolicy === 'self_publish';
  const capabilities = capabilityCount(listed);
  return (
    <>
      {status === 'published' && may(server, 'review_servers') && <RejectServer server={server} />}
      {publishes && status !== 'private' && (
        <ConfirmButton
          label="Withdraw"
          title={`Make ${name} private?`}
          action={() => api.post('/servers/{slug}/withdraw', { slug })}
          success="It is private again"
        >
          It leaves the catalog at once, and only its team’s own gateways go on serving it.
        </ConfirmButton>
      )}
      {publishes && !isOut && (
        <ConfirmButton
          // A refresh while it asks closes it, so that it never approves what it did not name.
          key={digest}
          label="Publish"
          title={`Publish ${name}?`}
          variant="primary"
          disabled={!enabled || readAt === undefined}
          action={() => api.post('/servers/{slug}/publish', { slug, body: { digest } })}
          success={bySelf ? 'Published' : 'Sent for review'}
        >
          {bySelf
            ? `Your team publishes by itself, so this approves its ${capabilities}. Read them first: a model takes them as instructions.`
            : `A platform admin reviews its ${capabilities} before other teams see them.`}
        </ConfirmButton>
      )}
    </>
  );
}
