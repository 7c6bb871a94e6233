import { useApi, useItems, useWholeList, type Server, type TimelineEntry } from '../api.js';
import { Differences, tally } from '../diff/differences.js';
import { ServerBadge } from '../servers/badges.js';
import { CapabilityList } from '../servers/capability-list.js';
import { AUTH_MODES } from '../servers/connection-facts.js';
import { Badge } from '../ui/badge.js';
import { actorOf, capabilityCount, zonedTime } from '../ui/format.js';
import { Card, Facts } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Text, TextIn } from '../ui/text.js';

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
            at={at}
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

/** The steps that change a definition or a setting, and so are shown as a comparison. */
const EDITING = ['ServerRegistered', 'SettingsChanged', 'Refreshed'];

/** A step that edits nothing, such as a decision, with every capability that it bears on. */
function Outcome({ server: { id, slug }, entry }: { server: Server; entry: TimelineEntry }) {
  const [since, at] = [entry.firstRevision - 1, entry.revision];
  const before = useApi('/servers/{slug}/state', { slug, at: since }, { fixed: id }).data?.status;
  const after = useApi('/servers/{slug}/state', { slug, at }, { fixed: id }).data?.status;
  const touched = useItems('/servers/{slug}/capabilities', { slug, since, at }, { fixed: id });
  return (
    <>
      <Card title={<Text>{entry.summary}</Text>}>
        <Facts
          facts={{
            By: <Text>{actorOf(entry)}</Text>,
            When: [...new Set([entry.firstAt, entry.at].map(zonedTime))].join(' to '),
            Why: entry.why !== undefined && <Text lines>{entry.why}</Text>,
            Status: before && after && before !== after && (
              <>
                From <ServerBadge status={before} /> to <ServerBadge status={after} />
              </>
            ),
            Covers: !!touched.data?.length && capabilityCount(touched.data.length),
          }}
        />
      </Card>
      <Loaded query={touched}>
        {(items) =>
          items.length > 0 && (
            <CapabilityList slug={slug} at={at} capabilities={items} empty={null} />
          )
        }
      </Loaded>
    </>
  );
}

/** What one entry of the timeline did. */
export const Step = ({ server, entry }: { server: Server; entry: TimelineEntry }) =>
  EDITING.includes(entry.type) ? (
    <Comparison server={server} from={entry.firstRevision - 1} to={entry.revision} />
  ) : (
    <Outcome server={server} entry={entry} />
  );
