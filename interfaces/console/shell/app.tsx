import { Component, Suspense, useEffect, type ReactNode } from 'react';
import { Redirect, Route, Switch, useLocation } from 'wouter';
import { isSignedOut, mayOnPlatform, MeContext, signInUrl, useApi, useMe } from '../api.js';
import { useQueue } from '../review/queue.js';
import { Notice } from '../ui/notice.js';
import { ErrorState, Loaded, Loading, NotFound } from '../ui/states.js';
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

function Screens() {
  const [location] = useLocation();
  const sections = SECTIONS.filter(isOfferedTo(useMe()));
  useEffect(() => {
    scrollTo(0, 0);
  }, [location]);
  return (
    <ErrorBoundary key={location.split('/')[1]}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route path="/" component={Home} />
          {sections.map(({ path, single, Screen }) => (
            <Route key={path} path={single ? path : `${path}/*?`}>
              <Screen />
            </Route>
          ))}
          <NotFound />
        </Switch>
      </Suspense>
    </ErrorBoundary>
  );
}

export function App() {
  const me = useApi('/me');
  if (me.data === undefined) {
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
          {isSignedOut(me.error) && (
            <Notice tone="warn" title="Your session has ended">
              <a href={signInUrl()} target="_blank" rel="noreferrer">
                Sign in again in a new tab
              </a>
              , and carry on here.
            </Notice>
          )}
          <Screens />
        </main>
      </div>
      <Toasts />
    </MeContext>
  );
}
