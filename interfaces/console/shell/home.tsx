import { Redirect } from 'wouter';
import type { Page } from '../api/client.js';
import { mayOnPlatform, useMe } from '../api/me.js';
import { useApi } from '../api/queries.js';
import { useQueue } from '../review/queue.js';
import { Loaded } from '../ui/states.js';

/** Opens what most needs doing. */
export function Home() {
  const me = useMe();
  const queue = useQueue();
  const servers = useApi<Page<unknown>>('/servers', { limit: 1 });
  function destination(waiting: number, registered: number) {
    if (registered === 0 && mayOnPlatform(me, 'manage_platform')) return '/start';
    return waiting > 0 ? '/review' : '/servers';
  }
  return (
    <Loaded query={queue}>
      {({ length }) => (
        <Loaded query={servers}>
          {({ items }) => <Redirect to={destination(length, items.length)} replace />}
        </Loaded>
      )}
    </Loaded>
  );
}
