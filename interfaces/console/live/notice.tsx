import { notifyManager, type Query } from '@tanstack/react-query';
import { useSyncExternalStore } from 'react';
import { connection, isTransient, queryClient, signInUrl } from '../api.js';
import { useStore } from '../store.js';
import { LinkButton } from '../ui/button.js';
import { Notice } from '../ui/notice.js';

const cache = queryClient.getQueryCache();
const onQueries = (listener: () => void) => cache.subscribe(notifyManager.batchCalls(listener));
const showsOldAnswer = ({ state }: Query) => state.data !== undefined && isTransient(state.error);

const signedOut = () => (
  <Notice
    tone="warn"
    title="Your session has ended"
    actions={
      <LinkButton native variant="primary" href={signInUrl()}>
        Sign in
      </LinkButton>
    }
  >
    To keep what you have typed,{' '}
    <a href={signInUrl()} target="_blank" rel="noreferrer">
      use a new tab
    </a>{' '}
    and then carry on here.
  </Notice>
);

const notCurrent = (
  <Notice tone="warn" title="This page is not current">
    mcp-ledger cannot be read just now. The page catches up by itself as soon as it can.
  </Notice>
);

/** Says why the page does not follow what happens, while that is so. */
export function ConnectionNotice() {
  const state = useStore(connection);
  const isBehind = useSyncExternalStore(onQueries, () => cache.getAll().some(showsOldAnswer));
  if (state === 'live' && !isBehind) return null;
  return <div className="connection">{state === 'signed_out' ? signedOut() : notCurrent}</div>;
}
