import { useApi, useItems, useWholeList, type Server, type TimelineEntry } from '../api.js';
import { Differences, tally } from '../diff/differences.js';
import { ServerBadge } from '../servers/badges.js';
import { CapabilityList } from '../servers/capability-list.js';
import { AUTH_MODES } from '../servers/connection-facts.js';
import { Badge } from '../ui/badge.js';
import { CapabilityName, keyOf } from '../ui/capability.js';
import { number } from '../ui/format.js';
import { Card } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { TextIn } from '../ui/text.js';

/** A revision cannot be negative, but a time can lie before the registration. */
const momentOf = (revision: number) => (revision < 0 ? new Date(0).toISOString() : revision);

export function AsItWas({ server: { id, slug }, at }: { server: Server; at: number }) {
  const past = { fixed: id, keepPrevious: true };
  const state = useApi('/servers/{slug}/state', { slug, at }, past);
  const listed = useItems('/servers/{slug}/capabilities', { slug, at }, past);
  return (
    <div className="stack" aria-busy={state.isPlaceholderData || listed.isPlaceholderData}>
      <Loaded query={state}>
        {({ name, status, enabled, url, authMode }) => (
          <div className="card row as-it-was" role="group" aria-label="The server at that moment">
            <TextIn as="strong" text={name} />
            <ServerBadge status={status} />
            {!enabled && <Badge>Disabled</Badge>}
            <TextIn as="span" className="muted" mono text={url} />
            <span className="muted push">Authentication: {AUTH_MODES[authMode]}</span>
          </div>
        )}
      </Loaded>
      <Loaded query={listed}>
        {(items) => (
          <CapabilityList
            slug={slug}
            capabilities={items}
            empty={<Empty title="Nothing had been read yet" />}
          />
        )}
      </Loaded>
    </div>
  );
}

export function Comparison({ server, from, to }: { server: Server; from: number; to: number }) {
  const diff = useWholeList(
    '/servers/{slug}/diff',
    { slug: server.slug, from: momentOf(from), to: momentOf(to) },
    { fixed: server.id, keepPrevious: true },
  );
  return (
    <Loaded query={diff}>
      {(page) => (
        <div className="stack tight" aria-busy={diff.isPlaceholderData}>
          {page.items.length > 0 && <p className="muted">{tally(page)}, riskiest first.</p>}
          <Differences key={`${page.from} ${page.to}`} diff={page} />
        </div>
      )}
    </Loaded>
  );
}

/** What one entry did. A decision changes no definition, so it names what it was about. */
export function Step({ server, entry }: { server: Server; entry: TimelineEntry }) {
  const { approved = 0, rejected = 0 } = entry.counts;
  if (approved + rejected === 0) {
    return <Comparison server={server} from={entry.firstRevision - 1} to={entry.revision} />;
  }
  const unnamed = approved + rejected - entry.capabilities.length;
  return (
    <Card title={approved > 0 ? 'Approved' : 'Rejected'}>
      <ul className="plain-list">
        {entry.capabilities.map((capability) => (
          <li key={keyOf(capability)}>
            <CapabilityName {...capability} />
          </li>
        ))}
        {unnamed > 0 && <li className="muted">and {number(unnamed)} more</li>}
      </ul>
    </Card>
  );
}
