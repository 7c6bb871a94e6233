import { Activity, RefreshCw } from 'lucide-react';
import { Link } from 'wouter';
import { FAILURE_LABELS } from '../../../domain/health/failure.js';
import { api, path, type Page } from '../api/client.js';
import { may } from '../api/me.js';
import { useAction, useApi } from '../api/queries.js';
import type { Server } from '../api/types.js';
import { Timeline, type Entry } from '../history/timeline.js';
import { Button } from '../ui/button.js';
import { Fingerprint } from '../ui/code.js';
import { duration, number } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text } from '../ui/text.js';
import { Time } from '../ui/time.js';
import { Health } from './badges.js';
import { ConnectionFacts } from './connection-facts.js';
import type { Check } from './health.js';
import { Notices } from './notices.js';
import { RefreshOutcome, type Refresh } from './refresh-outcome.js';

const RECENT_ENTRIES = 7;

const CheckOutcome = ({ check: { error, latencyMs } }: { check: Check }) =>
  error ? (
    <Notice tone="bad" title={FAILURE_LABELS[error.code]}>
      <Text>{error.message}</Text>
    </Notice>
  ) : (
    <Notice tone="good" title={`It answered in ${duration(latencyMs)}`} />
  );

function State({ server }: { server: Server }) {
  const { slug, listed, readAt, driftWatch, reader, digest, enabled } = server;
  const refresh = useAction(() => api.post<Refresh>(path`/servers/${slug}/refresh`));
  const check = useAction(() => api.post<Check>(path`/servers/${slug}/checks`));
  const run = (action: { mutate: () => void }, other: { reset: () => void }) => () => {
    other.reset();
    action.mutate();
  };
  const actions = may(server, 'edit_servers') && enabled && (
    <>
      <Button compact icon={Activity} busy={check.isPending} onClick={run(check, refresh)}>
        Test connection
      </Button>
      <Button compact icon={RefreshCw} busy={refresh.isPending} onClick={run(refresh, check)}>
        Refresh capabilities
      </Button>
    </>
  );
  const isWatchable = server.auth.mode !== 'oauth' || (reader?.driftWatch && !server.readerLapse);
  return (
    <Card title="State" actions={actions}>
      {refresh.data && <RefreshOutcome refresh={refresh.data} />}
      {check.data && <CheckOutcome check={check.data} />}
      <Facts
        facts={{
          Health: <Health server={server} />,
          Capabilities: (
            <Link href={path`/servers/${slug}/capabilities`}>{number(listed)} listed</Link>
          ),
          'Last read': readAt ? <Time at={readAt} /> : 'Never',
          'Read as': reader && <Text>{reader.name ?? reader.person}</Text>,
          'Drift watch': driftWatch && isWatchable ? 'On' : 'Off',
          Digest: <Fingerprint value={digest} label="digest" />,
        }}
      />
    </Card>
  );
}

export function Overview({ server }: { server: Server }) {
  const { slug } = server;
  const recent = useApi<Page<Entry>>(path`/servers/${slug}/timeline`, { limit: RECENT_ENTRIES });
  const history = path`/servers/${slug}/history`;
  const links = (
    <>
      {may(server, 'read_audit') && <Link href={path`/audit?server=${slug}`}>Audit log</Link>}
      <Link href={history}>History</Link>
    </>
  );
  return (
    <>
      <Notices server={server} />
      <div className="overview">
        <div className="stack">
          <State server={server} />
          <Card title="Connection">
            <ConnectionFacts server={server} />
          </Card>
        </div>
        <Card flush title="Recent activity" actions={links}>
          <Loaded query={recent}>
            {({ items }) => (
              <Timeline
                entries={items}
                hrefOf={({ revision }) => `${history}?at=${revision}&view=step`}
              />
            )}
          </Loaded>
        </Card>
      </div>
    </>
  );
}
