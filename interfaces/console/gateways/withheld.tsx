import { Link } from 'wouter';
import { path } from '../api/client.js';
import { useQueue } from '../review/queue.js';
import { number, plural } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import type { Serving } from './types.js';

export type Selected = Serving['capabilities'][number] & { server: Serving };
type Reason = NonNullable<Serving['unavailable']>['reason'];

/** Why not, and what it takes to be served again. */
const REMEDIES: Record<Reason, string> = {
  changed: 'changed: withdrawn until the change is approved',
  not_approved: 'new: waiting for a reviewer',
  gone: 'no longer listed by the server',
  not_published: 'of a server that is not published',
  server_disabled: 'of a server that is turned off',
  team_archived: 'out of service until a team is restored',
  invalid: 'invalid: clients could not use the definition',
  deleted: 'of a deleted server: remove it in Settings, or take up its successor',
};

export function Withheld({ withheld }: { withheld: readonly Selected[] }) {
  const queue = useQueue().data ?? [];
  if (withheld.length === 0) return null;
  const servers = new Set(withheld.map(({ server }) => server.slug));
  const waiting = queue.filter(({ slug }) => servers.has(slug));
  const counted = plural(withheld.length, 'capability is', 'capabilities are');
  return (
    <Notice tone="warn" title={`${counted} selected but not served`}>
      <ul className="plain-list">
        {Object.entries(REMEDIES).map(([reason, remedy]) => {
          const { length } = withheld.filter(({ unavailable }) => unavailable?.reason === reason);
          return length > 0 && <li key={reason}>{`${number(length)} ${remedy}`}</li>;
        })}
      </ul>
      <div className="row">
        {waiting.map(({ slug }) => (
          <Link key={slug} href={path`/review/${slug}`}>
            Review {slug}
          </Link>
        ))}
      </div>
    </Notice>
  );
}
