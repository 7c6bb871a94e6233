import { useState, type ReactNode } from 'react';
import { useApi, useMe, type Server, type TimelineEntry } from '../api.js';
import { actorOf } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Text } from '../ui/text.js';

const ENTRIES_READ = 50;
const ENTRIES_SHOWN = 3;
const NAMES_SHOWN = 5;

/** What people have done to a server after a revision, newest first. */
export function useDoneSince({ slug, revision }: Server, since: number) {
  const me = useMe();
  const query = { slug, limit: ENTRIES_READ };
  const { data } = useApi('/servers/{slug}/timeline', query, { enabled: revision > since });
  return (data?.items ?? [])
    .filter((entry) => entry.revision > since && !/Refresh|Outdated|Rejudged/.test(entry.type))
    .map((entry) => ({ ...entry, isOwn: entry.actor === me.id }));
}

export function Deed({ entry }: { entry: TimelineEntry & { isOwn: boolean } }) {
  const { isOwn, summary, capabilities, why } = entry;
  const names = capabilities.slice(0, NAMES_SHOWN).map(({ name }) => name);
  if (capabilities.length > NAMES_SHOWN) names.push('…');
  const did = summary.replace(/^./, (first) => first.toLowerCase());
  const which = names.length > 0 ? ` (${names.join(', ')})` : '';
  return (
    <p>
      <Text>{`${isOwn ? 'You' : actorOf(entry)} ${did}${which}${why ? `: ${why}` : '.'}`}</Text>
    </p>
  );
}

interface MeanwhileProps {
  readonly server: Server;
  /** By default, the revision at which this was first drawn. */
  readonly since?: number;
  readonly actions?: ReactNode;
}

/** Says who else has done what, and whatever was done to the server as a whole. */
export function Meanwhile({ server, since, actions }: MeanwhileProps) {
  const [from] = useState(since ?? server.revision);
  const news = useDoneSince(server, from).filter(
    ({ isOwn, capabilities }) => !isOwn || capabilities.length === 0,
  );
  if (news.length === 0) return null;
  return (
    <Notice title="Meanwhile" actions={actions}>
      {news.slice(0, ENTRIES_SHOWN).map((entry) => (
        <Deed key={entry.revision} entry={entry} />
      ))}
      {news.length > ENTRIES_SHOWN && <p>The server’s history has the rest.</p>}
    </Notice>
  );
}
