import { Activity, RefreshCw } from 'lucide-react';
import { Link } from 'wouter';
import { failureLabel } from '../../../domain/health/failure.js';
import { api, may, path, useAction, useApi, type Check, type Server } from '../api.js';
import { Timeline } from '../history/timeline.js';
import { Button } from '../ui/button.js';
import { Fingerprint } from '../ui/code.js';
import { duration, number } from '../ui/format.js';
import { Notice } from '../ui/notice.js';
import { Card, Facts } from '../ui/page.js';
import { Loaded } from '../ui/states.js';
import { Text, Time } from '../ui/text.js';
import { Allowed } from './allowed.js';
import { Health } from './badges.js';
import { ConnectionFacts } from './connection-facts.js';
import { Notices } from './notices.js';
import { RefreshOutcome } from './refresh-outcome.js';
import { Suggestions } from './suggestions.js';

const RECENT_ENTRIES = 7;

const CheckOutcome = ({ check: { error, latencyMs } }: { check: Check }) =>
  error ? (
    <Notice tone="bad" title={failureLabel(error)}>
      <Text>{error.message}</Text>
    </Notice>
  ) : (
    <Notice tone="good" title={`It answered in ${duration(latencyMs)}`} />
  );

function State({ server }: { server: Server }) {
  const { slug, listed, readAt, reader, digest, enabled, health } = server;
  const heldBack = server.driftWatchHeldBack;
  const refresh = useAction(() => api.post('/servers/{slug}/refresh', { slug }));
  const check = useAction(() => api.post('/servers/{slug}/checks', { slug }));
  const run = (action: { mutate: () => void }, other: { reset: () => void }) => () => {
    other.reset();
    action.mutate();
  };
  /** An outcome goes once a later check has ended the other way. */
  const stillHolds = <Outcome extends { ok: boolean }>(outcome?: Outcome): outcome is Outcome =>
    outcome !== undefined && outcome.ok === (health?.ok ?? outcome.ok);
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
  return (
    <Card title="State" actions={actions}>
      {stillHolds(refresh.data) && <RefreshOutcome refresh={refresh.data} />}
      {stillHolds(check.data) && <CheckOutcome check={check.data} />}
      <Facts
        facts={{
          Health: <Health server={server} />,
          Capabilities: (
            <Link href={path`/servers/${slug}/capabilities`}>{number(listed)} listed</Link>
          ),
          'Last read': readAt ? <Time at={readAt} /> : 'Never',
          'Read as': reader && <Text>{reader.name ?? reader.person}</Text>,
          'Drift watch': heldBack ? `Off. ${heldBack}` : server.driftWatch ? 'On' : 'Off',
          Digest: <Fingerprint value={digest} label="digest" />,
        }}
      />
    </Card>
  );
}

export function Overview({ server }: { server: Server }) {
  const { slug } = server;
  const recent = useApi('/servers/{slug}/timeline', { slug, limit: RECENT_ENTRIES });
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
      <div className="columns overview">
        <div className="stack">
          <State server={server} />
          <Card title="Connection">
            <ConnectionFacts server={server} />
            <Allowed title="What it is allowed" settings={server} />
          </Card>
          <Suggestions server={server} />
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
