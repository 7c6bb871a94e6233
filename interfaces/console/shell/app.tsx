import { Component, Suspense, useEffect, useState, type ReactNode } from 'react';
import { Redirect, Route, Switch, useLocation } from 'wouter';
import {
  connection,
  isSignedOut,
  mayOnPlatform,
  MeContext,
  signInUrl,
  useApi,
  useMe,
} from '../api.js';
import { ConnectionNotice } from '../live/notice.js';
import { useQueue } from '../review/queue.js';
import { ErrorState, Loaded, Loading, useNoPage } from '../ui/states.js';
import { Toasts } from '../ui/toast.js';
import { Navigation } from './navigation.js';
import { isOfferedTo, SECTIONS } from './sections.js';
import './shell.css';

/** Catches a screen that fails, as one does whose files an upgrade has replaced. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    const { error } = this.state;
    if (error === undefined) return this.props.children;
    return <ErrorState query={{ error, refetch: () => location.reload() }} />;
  }
}

/** Leads to the section that most needs attention. */
function Home() {
  const me = useMe();
  const queue = useQueue();
  const servers = useApi('/servers', { limit: 1 });
  function destination(waiting: number, registered: number) {
    if (registered === 0 && mayOnPlatform(me, 'manage_platform')) return '/start';
    if (me.teams.length === 0 && !mayOnPlatform(me, 'read_platform')) return '/catalog';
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

const signIn = () => location.replace(signInUrl());

function Screens() {
  const [location] = useLocation();
  const sections = SECTIONS.filter(isOfferedTo(useMe()));
  const noPage = useNoPage(
    sections.some(({ path }) => path === location.replace(/(?<=.)\/.*/, '')),
  );
  useEffect(() => {
    scrollTo(0, 0);
    // Whoever leaves a page has nothing in it to lose.
    if (connection.get() === 'signed_out') signIn();
  }, [location]);
  return (
    <ErrorBoundary key={location.split('/')[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Home} />
          {sections.map(({ path, Screen }) => (
            <Route key={path} path={`${path}/*?`}>
              <Screen />
            </Route>
          ))}
          <Route>{noPage}</Route>
        </Switch>
      </Suspense>
    </ErrorBoundary>
  );
}

export function App() {
  const me = useApi('/me');
  const id = me.data?.id;
  const [firstId, setFirstId] = useState(id);
  if (firstId === undefined && id !== undefined) setFirstId(id);
  const isStranger = id === undefined && isSignedOut(me.error);
  const isAnother = firstId !== undefined && id !== firstId;
  useEffect(() => {
    if (isStranger) signIn();
    // What one person read or typed is not for the next who signs in to this browser.
    if (isAnother) location.reload();
  }, [isStranger, isAnother]);
  if (me.data === undefined || isAnother) {
    const failed = me.error && !isSignedOut(me.error);
    return <main className="alone">{failed ? <ErrorState query={me} /> : <Loading />}</main>;
  }
  return (
    <MeContext value={me.data}>
      <a className="skip-link" href="#main">
        Skip to the content
      </a>
      <div className="shell">
        <Navigation />
        <main id="main" className="stack" tabIndex={-1}>
          <ConnectionNotice />
          <Screens />
        </main>
      </div>
      <Toasts />
    </MeContext>
  );
}
